#include "client/lib/robots/model.h"

#include <stdio.h>
#include <string.h>

#include "client/lib/shape.h"
#include "proto/search.h"
#include "proto/shape.h"
#include "proto/validate.h"
#include "server/base/pose.h"

void cz_model_link_def_init(cz_model_link_def *def, size_t size)
{
    static const cz_model_link_def defaults = {.parent = CZ_NO_LINK,
                                               .type = CZ_JOINT_FIXED,
                                               .origin.orientation[3] = 1,
                                               .axis = {1, 0, 0},
                                               .lower = -INFINITY,
                                               .upper = INFINITY,
                                               .mimic = CZ_NO_LINK,
                                               .multiplier = 1};
    cz_def_init(def, size, &defaults, sizeof *def);
}

void cz_model_def_init(cz_model_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_model_def){0}, sizeof *def);
}

/* Among the first `count` links. */
static int64_t find(const cz_model *model, size_t count, const char *name, bool of_joint)
{
    for (size_t i = 0; name && i < count; i++) {
        const char *known = of_joint ? model->links[i].joint : model->links[i].name;
        if (known && strcmp(known, name) == 0) {
            return (int64_t)i;
        }
    }
    return -1;
}

static cz_status keep_name(cz_model *model, size_t index, bool of_joint, const char **name, cz_error *error)
{
    const char *what = of_joint ? "a joint" : "a link";
    CZ_TRY(cz_need_argument(*name, of_joint ? "the name of its joint" : "its name", error));
    CZ_TRY(cz_validate_name(*name, what, error));
    if (find(model, index, *name, of_joint) >= 0) {
        return cz_fail(error, CZ_ERROR_EXISTS, "there is already %s called \"%s\"", what, *name);
    }
    CZ_NEED(*name = cz_arena_copy_text(&model->store->arena, *name));
    return CZ_OK;
}

static cz_status keep_shape(cz_model *model, cz_model_link_def *link, cz_error *error)
{
    cz_pb_shape **copies = NULL;
    CZ_TRY(cz_shape_def_check(link->shape, error));
    CZ_TRY(cz_shapes_write(model->store, link->shape, 1, 0, &copies, error));
    cz_shape_def *kept = cz_arena_take(&model->store->arena, 1, sizeof *kept);
    CZ_NEED(kept && cz_shape_to_def(&model->store->arena, copies[0], kept));
    link->shape = kept;
    return CZ_OK;
}

static cz_status check_freedom(cz_model_link_def *link, cz_error *error)
{
    CZ_TRY(cz_validate_numbers(link->axis, 3, "the axis", error));
    cz_vec3 axis = cz_vec3_load(link->axis);
    if (cz_length(axis) < CZ_MIN_SIZE) {
        return cz_fail(error, CZ_ERROR_INVALID, "the axis is zero; expected a direction, such as 0 0 1");
    }
    cz_vec3_store(link->axis, cz_scale(axis, 1 / cz_length(axis)));
    if (link->type == CZ_JOINT_CONTINUOUS) {
        link->lower = -INFINITY;
        link->upper = INFINITY;
    }
    if (!(link->lower <= link->upper && link->lower <= CZ_MAX_MAGNITUDE &&
          link->upper >= -CZ_MAX_MAGNITUDE)) {
        return cz_fail(error, CZ_ERROR_INVALID, "no value is within the limits %g to %g", link->lower,
                       link->upper);
    }
    return CZ_OK;
}

static cz_status read_link(cz_model *model, const cz_model_def *def, size_t index, cz_error *error)
{
    cz_model_link_def *link = &model->links[index];
    cz_model_link_def_init(link, sizeof *link);
    CZ_TRY(cz_def_read(link, def->links, index, def->links->struct_size, error));
    CZ_TRY(keep_name(model, index, false, &link->name, error));
    bool fixed = link->type == CZ_JOINT_FIXED;
    if (link->type < CZ_JOINT_FIXED || link->type > CZ_JOINT_PRISMATIC) {
        return cz_fail(error, CZ_ERROR_INVALID, "%d is no type of joint", (int)link->type);
    }
    if (link->parent != CZ_NO_LINK && link->parent >= index) {
        return cz_fail(error, CZ_ERROR_INVALID, "its parent is not an earlier link");
    }
    if (link->extends_parent && (!fixed || link->parent == CZ_NO_LINK)) {
        return cz_fail(error, CZ_ERROR_INVALID, "it extends its parent, so it needs one, and a fixed joint");
    }
    CZ_TRY(fixed && !link->joint ? CZ_OK : keep_name(model, index, true, &link->joint, error));
    CZ_TRY(cz_pose_check(&link->origin, error));
    cz_quaternion_normalize(link->origin.orientation);
    link->mimic = fixed ? CZ_NO_LINK : link->mimic;
    if (link->mimic != CZ_NO_LINK && link->mimic >= def->link_count) {
        return cz_fail(error, CZ_ERROR_INVALID, "it mimics the joint of a link that the model lacks");
    }
    CZ_TRY(fixed ? CZ_OK : check_freedom(link, error));
    return link->shape ? keep_shape(model, link, error) : CZ_OK;
}

static void add_joint(cz_model *model, uint32_t index)
{
    const cz_model_link_def *link = &model->links[index];
    bool fixed = link->type == CZ_JOINT_FIXED;
    cz_freedom freedom = link->type == CZ_JOINT_PRISMATIC ? CZ_FREEDOM_SLIDES : CZ_FREEDOM_TURNS;
    model->joints[index] = (cz_joint){.parent = link->parent,
                                      .freedom = fixed ? CZ_FREEDOM_NONE : freedom,
                                      .origin = link->origin,
                                      .axis = fixed ? (cz_vec3){0} : cz_vec3_load(link->axis),
                                      .column = CZ_NONE,
                                      .multiplier = 1};
    model->welds[index] = !fixed                       ? index
                          : link->parent == CZ_NO_LINK ? CZ_NO_LINK
                                                       : model->welds[link->parent];
    if (!fixed && link->mimic == CZ_NO_LINK) {
        model->joints[index].column = (uint32_t)model->joint_count;
        model->rest[model->joint_count] = fmin(fmax(0, link->lower), link->upper);
        model->joint_links[model->joint_count++] = index;
    }
}

/* A mimic may follow another. One that follows a fixed joint stands at its offset. */
static cz_status follow_mimics(cz_model *model, uint32_t index, cz_error *error)
{
    cz_joint *joint = &model->joints[index];
    uint32_t at = index;
    for (size_t steps = 0; model->links[at].mimic != CZ_NO_LINK; at = model->links[at].mimic) {
        if (++steps > model->link_count) {
            return cz_fail(error, CZ_ERROR_INVALID,
                           "joint \"%s\" is in a loop of mimics; one of them must move by itself",
                           model->links[at].joint);
        }
        joint->offset += joint->multiplier * model->links[at].offset;
        joint->multiplier *= model->links[at].multiplier;
    }
    joint->column = model->joints[at].column;
    CZ_TRY(cz_validate_numbers(&joint->multiplier, 1, "the multiplier", error));
    return cz_validate_numbers(&joint->offset, 1, "the offset", error);
}

static cz_status blame_link(const cz_model *model, size_t index, cz_status status, cz_error *error)
{
    const char *name = model->links[index].name;
    if (status == CZ_OK || !error || !name || cz_validate_name(name, "a link", NULL) != CZ_OK) {
        return cz_blame_row(status, "link", index, error);
    }
    cz_error_prefix(error, "link \"%s\": ", name);
    error->index = (int64_t)index;
    return status;
}

static cz_status check_sizes(const cz_model_def *def, cz_error *error)
{
    if (def->link_count == 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "a model needs at least one link");
    }
    if (def->link_count > CZ_MAX_LINKS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a model of %zu links; the limit is %d", def->link_count,
                       CZ_MAX_LINKS);
    }
    CZ_TRY(cz_need_argument(def->links, "the array of links", error));
    CZ_TRY(cz_check_batch(def->ignored, def->ignored_count, error));
    for (size_t i = 0; i < 2 * def->ignored_count; i++) {
        if (def->ignored[i] >= def->link_count) {
            return cz_fail(error, CZ_ERROR_INVALID, "ignored pair %zu has a link that the model lacks",
                           i / 2);
        }
    }
    return CZ_OK;
}

static cz_status build(cz_model *model, const cz_model_def *def, cz_error *error)
{
    CZ_TRY(check_sizes(def, error));
    CZ_NEED(model->store = cz_message_create(cz_pb_nothing_type));
    cz_arena *arena = &model->store->arena;
    size_t count = model->link_count = def->link_count;
    CZ_NEED((model->links = cz_arena_take(arena, count, sizeof *model->links)) &&
            (model->joints = cz_arena_take(arena, count, sizeof *model->joints)) &&
            (model->welds = cz_arena_take(arena, count, sizeof *model->welds)) &&
            (model->joint_links = cz_arena_take(arena, count, sizeof *model->joint_links)) &&
            (model->rest = cz_arena_take(arena, count, sizeof *model->rest)));
    size_t bodies = 0;
    for (uint32_t i = 0; i < count; i++) {
        CZ_TRY(blame_link(model, i, read_link(model, def, i, error), error));
        add_joint(model, i);
        bodies += model->links[i].shape != NULL;
    }
    if (bodies > CZ_MAX_PLACED_BODIES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a model of %zu links with shapes; the limit is %d", bodies,
                       CZ_MAX_PLACED_BODIES);
    }
    for (uint32_t i = 0; i < count; i++) {
        CZ_TRY(blame_link(model, i, follow_mimics(model, i, error), error));
    }
    CZ_NEED(cz_model_find_ignored(model, def->ignored, def->ignored_count));
    return CZ_OK;
}

cz_status cz_model_create(const cz_model_def *def, cz_model **model, cz_error *error)
{
    CZ_TRY(cz_need_argument(model, "the place for the model", error));
    *model = NULL;
    CZ_TRY(cz_need_argument(def, "the model's definition", error));
    cz_model_def own;
    cz_model_def_init(&own, sizeof own);
    CZ_TRY(cz_def_read(&own, def, 0, 0, error));
    cz_model *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    atomic_init(&made->references, 1);
    cz_status status = build(made, &own, error);
    if (status != CZ_OK) {
        cz_model_free(made);
        return status;
    }
    *model = made;
    return CZ_OK;
}

cz_model *cz_model_retain(const cz_model *model)
{
    cz_model *shared = (cz_model *)model;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void cz_model_free(cz_model *model)
{
    if (model && atomic_fetch_sub(&model->references, 1) == 1) {
        cz_array_free(&model->ignored);
        cz_message_release(model->store);
        cz_free(model);
    }
}

size_t cz_model_link_count(const cz_model *model)
{
    return model->link_count;
}

const cz_model_link_def *cz_model_link(const cz_model *model, size_t index)
{
    return index < model->link_count ? &model->links[index] : NULL;
}

int64_t cz_model_find_link(const cz_model *model, const char *name)
{
    return find(model, model->link_count, name, false);
}

bool cz_model_link_moves(const cz_model *model, size_t index)
{
    return index < model->link_count && model->welds[index] != CZ_NO_LINK;
}

size_t cz_model_joint_count(const cz_model *model)
{
    return model->joint_count;
}

const uint32_t *cz_model_joint_links(const cz_model *model)
{
    return model->joint_links;
}

static cz_status refuse_unknown_joint(const cz_model *model, const char *name, cz_error *error)
{
    char known[256] = "none";
    size_t used = 0;
    for (size_t i = 0; i < model->joint_count; i++) {
        const char *next = model->links[model->joint_links[i]].joint;
        bool fits = used + strlen(next) + sizeof ", , ..." <= sizeof known;
        used +=
            (size_t)snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", fits ? next : "...");
        if (!fits) {
            break;
        }
    }
    return cz_fail(error, CZ_ERROR_NOT_FOUND, "unknown joint \"%.100s\"; the robot has %s", name, known);
}

cz_status cz_model_find_joint(const cz_model *model, const char *name, uint32_t *joint, cz_error *error)
{
    CZ_TRY(cz_need_argument(model && name && joint, "the model, the name or the place for the joint", error));
    int64_t found = find(model, model->link_count, name, true);
    if (found < 0) {
        return refuse_unknown_joint(model, name, error);
    }
    const cz_model_link_def *link = &model->links[found];
    if (link->type == CZ_JOINT_FIXED) {
        return cz_fail(error, CZ_ERROR_INVALID, "joint \"%s\" is fixed, so it has no value; leave it out",
                       name);
    }
    if (link->mimic != CZ_NO_LINK) {
        const char *leader = model->links[link->mimic].joint;
        return cz_fail(error, CZ_ERROR_INVALID, "joint \"%s\" mimics \"%s\"; give only that one a value",
                       name, leader ? leader : "");
    }
    *joint = model->joints[found].column;
    return CZ_OK;
}

const double *cz_model_rest(const cz_model *model)
{
    return model->rest;
}

cz_status cz_link_refuse(const cz_model_link_def *link, double value, size_t index, cz_error *error)
{
    if (!(fabs(value) <= CZ_MAX_MAGNITUDE)) {
        return cz_fail_at(error, CZ_ERROR_INVALID, index,
                          "joint \"%s\" is at %g; expected a finite number of at most %g", link->joint, value,
                          CZ_MAX_MAGNITUDE);
    }
    return cz_fail_at(error, CZ_ERROR_INVALID, index,
                      "joint \"%s\" is at %.9g, outside its limits of %.9g to %.9g %s", link->joint, value,
                      link->lower, link->upper, link->type == CZ_JOINT_PRISMATIC ? "metres" : "radians");
}

cz_status cz_model_check(const cz_model *model, const double *values, cz_error *error)
{
    CZ_TRY(
        cz_need_argument(model && (values || !model->joint_count), "the model or the configuration", error));
    for (size_t i = 0; i < model->joint_count; i++) {
        const cz_model_link_def *link = &model->links[model->joint_links[i]];
        CZ_TRY(cz_link_allows(link, values[i]) ? CZ_OK : cz_link_refuse(link, values[i], i, error));
    }
    return CZ_OK;
}

size_t cz_model_ignored_count(const cz_model *model)
{
    return model->ignored.count / 2;
}

const uint32_t *cz_model_ignored(const cz_model *model)
{
    return model->ignored.items;
}

void cz_model_mount(const cz_model *model, const cz_pose *pose, cz_joint *joints)
{
    cz_pose unit = *pose;
    cz_quaternion_normalize(unit.orientation);
    for (size_t i = 0; i < model->link_count; i++) {
        joints[i] = model->joints[i];
        if (joints[i].parent == CZ_NONE) {
            joints[i].origin = cz_pose_compose(&unit, &joints[i].origin);
        }
    }
}

cz_status cz_model_place(const cz_model *model, const cz_pose *pose, const double *values, size_t count,
                         cz_pose *poses, cz_error *error)
{
    CZ_TRY(cz_need_argument(model, "the model", error));
    CZ_TRY(cz_check_batch(poses, count, error));
    CZ_TRY(cz_need_argument(values || count * model->joint_count == 0, "the array of values", error));
    CZ_TRY(cz_validate_numbers(values, count * model->joint_count, "a joint", error));
    CZ_TRY(pose ? cz_pose_check(pose, error) : CZ_OK);
    cz_joint *joints = cz_allocate(model->link_count, sizeof *joints);
    CZ_NEED(joints);
    cz_model_mount(model, pose ? pose : &CZ_IDENTITY_POSE, joints);
    for (size_t i = 0; i < count; i++) {
        cz_joints_place(joints, model->link_count, values ? values + i * model->joint_count : model->rest,
                        poses + i * model->link_count);
    }
    cz_free(joints);
    return CZ_OK;
}
