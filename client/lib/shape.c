#include "client/lib/shape.h"

#include <math.h>

#include "client/lib/results.h"
#include "proto/contacts.h"
#include "proto/shape.h"
#include "proto/validate.h"
#include "server/base/pose.h"
#include "server/collision/cavity/shape.h"
#include "server/collision/compound/compound.h"
#include "server/collision/sites.h"
#include "server/dynamics/thin/check.h"

/* A public cz_shape is a cz_geometry under another name. */

/* The view points into the caller's arrays, and into the arena. */
static cz_status read_shape(cz_arena *arena, const cz_shape_def *defs, size_t index, size_t stride,
                            cz_shape_def *def, cz_pb_shape *view, cz_error *error)
{
    CZ_TRY(cz_need_argument(defs, "the shape's definition", error));
    cz_shape_def_init(def, sizeof *def);
    CZ_TRY(cz_def_read(def, defs, index, stride, error));
    CZ_TRY(cz_shape_view(arena, def, view, error));
    CZ_TRY(cz_validate_shape(view, error));
    if (!cz_shape_is_thin(view) && !view->cells) {
        return CZ_OK;
    }
    CZ_NEED(cz_shape_to_def(arena, view, def));
    return view->cells ? cz_cavity_shape_check(def, error) : cz_thin_shape_check(def, error);
}

cz_status cz_shapes_write(cz_message *message, const cz_shape_def *defs, size_t count, size_t stride,
                          cz_pb_shape ***shapes, cz_error *error)
{
    CZ_TRY(cz_check_batch(defs, count, error));
    cz_arena *arena = &message->arena;
    cz_pb_shape *views = cz_arena_take(arena, count, sizeof *views);
    *shapes = cz_arena_take(arena, count, sizeof **shapes);
    CZ_NEED(views && *shapes);
    for (size_t i = 0; i < count; i++) {
        cz_shape_def def;
        CZ_TRY(cz_blame_row(read_shape(arena, defs, i, stride, &def, &views[i], error), "shape", i, error));
        CZ_NEED(cz_shape_keep(message, &views[i]));
        (*shapes)[i] = &views[i];
    }
    return CZ_OK;
}

cz_status cz_shape_def_check(const cz_shape_def *def, cz_error *error)
{
    cz_arena arena = {0};
    cz_shape_def own;
    cz_pb_shape view;
    cz_status status = read_shape(&arena, def, 0, 0, &own, &view, error);
    cz_arena_free(&arena);
    return status;
}

cz_status cz_pose_check(const cz_pose *pose, cz_error *error)
{
    CZ_TRY(cz_need_argument(pose, "the pose", error));
    return cz_validate_pose(pose->position, pose->orientation, error);
}

static cz_status build(cz_arena *arena, const cz_shape_def *def, cz_geometry **geometry, cz_error *error)
{
    cz_shape_def given;
    cz_shape_def checked;
    cz_pb_shape view;
    CZ_TRY(read_shape(arena, def, 0, 0, &given, &view, error));
    CZ_NEED(cz_shape_to_def(arena, &view, &checked));
    return cz_geometry_build(&checked, geometry, error);
}

cz_status cz_shape_create(const cz_shape_def *def, cz_shape **shape, cz_error *error)
{
    CZ_TRY(cz_need_argument(shape, "the place for the shape", error));
    cz_arena arena = {0};
    cz_geometry *geometry = NULL;
    cz_status status = build(&arena, def, &geometry, error);
    cz_arena_free(&arena);
    *shape = (cz_shape *)geometry;
    return status;
}

void cz_shape_free(cz_shape *shape)
{
    cz_geometry_free((cz_geometry *)shape);
}

typedef struct placed {
    const cz_geometry *geometry;
    cz_pose pose;
} placed;

static cz_status place(const cz_shape *a, const cz_pose *pose_a, const cz_shape *b, const cz_pose *pose_b,
                       placed *pair, cz_error *error)
{
    CZ_TRY(cz_need_argument(a && b, "a shape", error));
    CZ_TRY(cz_pose_check(pose_a, error));
    CZ_TRY(cz_pose_check(pose_b, error));
    pair[0] = (placed){(const cz_geometry *)a, *pose_a};
    pair[1] = (placed){(const cz_geometry *)b, *pose_b};
    if (!cz_pair_supported(pair[0].geometry, pair[1].geometry)) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "two planes have no finite distance");
    }
    cz_quaternion_normalize(pair[0].pose.orientation);
    cz_quaternion_normalize(pair[1].pose.orientation);
    return CZ_OK;
}

cz_status cz_shape_contact(const cz_shape *a, const cz_pose *pose_a, const cz_shape *b, const cz_pose *pose_b,
                           cz_contact *contact, cz_error *error)
{
    placed pair[2];
    CZ_TRY(cz_need_argument(contact, "the place for the contact", error));
    CZ_TRY(place(a, pose_a, b, pose_b, pair, error));
    if (cz_pair_is_convex(pair[0].geometry, pair[1].geometry)) {
        cz_pair_contact(pair[0].geometry, &pair[0].pose, pair[1].geometry, &pair[1].pose, INFINITY, NULL,
                        contact);
        return CZ_OK;
    }
    cz_sites sites = {0};
    bool found =
        cz_pair_closest_sites(pair[0].geometry, &pair[0].pose, pair[1].geometry, &pair[1].pose, &sites) &&
        sites.list.count;
    if (found) {
        *contact = sites.list.items->contact;
    }
    cz_sites_free(&sites);
    CZ_NEED(found);
    return CZ_OK;
}

cz_status cz_shape_clearance(const cz_shape *a, const cz_pose *pose_a, const cz_shape *b,
                             const cz_pose *pose_b, double limit, double *clearance, cz_error *error)
{
    placed pair[2];
    CZ_TRY(cz_need_argument(clearance, "the place for the clearance", error));
    CZ_TRY(place(a, pose_a, b, pose_b, pair, error));
    if (limit != INFINITY) {
        CZ_TRY(cz_validate_not_negative(limit, "the limit", error));
    }
    *clearance = cz_pair_clearance(pair[0].geometry, &pair[0].pose, pair[1].geometry, &pair[1].pose, limit);
    return CZ_OK;
}

static bool write_answer(const placed *pair, double margin, cz_sites *sites, cz_message *reply)
{
    cz_pb_contacts *table = reply->reply->answers = cz_contacts_create(reply, 1, CZ_MAX_POINTS);
    if (!table || !cz_pair_sites(pair[0].geometry, &pair[0].pose, pair[1].geometry, &pair[1].pose, margin,
                                 NULL, sites)) {
        return false;
    }
    if (sites->list.count && cz_pair_is_convex(pair[0].geometry, pair[1].geometry)) {
        cz_contacts_put(table, &sites->list.items->contact);
        return true;
    }
    return sites->list.count == 0 || cz_contacts_put_sites(table, sites);
}

cz_status cz_shape_contacts(const cz_shape *a, const cz_pose *pose_a, const cz_shape *b,
                            const cz_pose *pose_b, double margin, cz_report **report, cz_error *error)
{
    placed pair[2];
    CZ_TRY(cz_need_argument(report, "the place for the report", error));
    *report = NULL;
    CZ_TRY(place(a, pose_a, b, pose_b, pair, error));
    CZ_TRY(cz_validate_not_negative(margin, "the margin", error));
    cz_message *reply = cz_message_create(cz_pb_reply_type);
    cz_sites sites = {0};
    bool written = reply && write_answer(pair, margin, &sites, reply);
    cz_sites_free(&sites);
    if (!written) {
        cz_message_release(reply);
        return cz_fail_memory(error);
    }
    reply->reply->body_case = CZ_REPLY(ANSWERS);
    *report = cz_report_of(reply);
    return CZ_OK;
}

cz_status cz_shape_mass_properties(const cz_shape *shape, double *volume, double *centre, double *inertia,
                                   cz_error *error)
{
    CZ_TRY(cz_need_argument(shape, "the shape", error));
    const cz_geometry *geometry = (const cz_geometry *)shape;
    if (isinf(cz_geometry_diameter(geometry))) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "a plane has no finite volume");
    }
    if (!cz_geometry_is_convex(geometry) && cz_geometry_part_count(geometry) == 0) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "a mesh or a height field has no mass; use a compound");
    }
    const cz_solid *solid = cz_geometry_solid(geometry);
    if (volume) {
        *volume = solid->volume;
    }
    if (centre) {
        cz_vec3_store(centre, cz_vec3_load(solid->centre));
    }
    cz_mat3 axes = cz_mat3_of_quaternion(solid->axes);
    for (int i = 0; inertia && i < 9; i++) {
        cz_vec3 a = axes.row[i / 3];
        cz_vec3 b = axes.row[i % 3];
        inertia[i] = cz_dot((cz_vec3){a.x * b.x, a.y * b.y, a.z * b.z}, cz_vec3_load(solid->moments));
    }
    return CZ_OK;
}
