#include "client/scene/robots/urdf.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/validate.h"
#include "server/base/def.h"
#include "server/base/frames.h"
#include "server/base/pose.h"

enum {
    MOST_WARNINGS = 100
};

struct cz_urdf {
    cz_model *model;
    cz_arena arena;
    CZ_ARRAY(const char *) files, warnings;
};

void cz_urdf_def_init(cz_urdf_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_urdf_def){.meshes = CZ_SHAPE_CONVEX, .mount = CZ_MOUNT_FIXED}, sizeof *def);
}

bool cz_urdf_warn(cz_urdf_reading *r, const cz_element *element, const char *format, ...)
{
    if (r->urdf->warnings.count == MOST_WARNINGS) {
        return true;
    }
    cz_error warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    cz_xml_blame(element, CZ_ERROR_INVALID, &warning);
    const char *text = cz_arena_copy_text(&r->urdf->arena, warning.message);
    return text && cz_array_push(&r->urdf->warnings, text);
}

static bool warn_of_slip(cz_urdf_reading *r, const cz_element *element, const char *name,
                         const char *const *known)
{
    cz_text_guess guess = {.word = name};
    for (; *known; known++) {
        if (strcmp(name, *known) == 0) {
            return true;
        }
        cz_text_guess_offer(&guess, *known);
    }
    return !cz_text_guess_is_close(&guess) ||
           cz_urdf_warn(r, element, "%s is not read%s", cz_text_quote(name).text,
                        cz_text_suggest(&guess).text);
}

bool cz_urdf_warn_of_slips(cz_urdf_reading *r, const cz_element *element, const char *const *known)
{
    bool whole = true;
    for (const char **key = element ? element->attributes : NULL; whole && key && *key; key += 2) {
        whole = warn_of_slip(r, element, *key, known);
    }
    for (const cz_element *child = element ? element->first : NULL; whole && child; child = child->next) {
        whole = warn_of_slip(r, child, child->name, known);
    }
    return whole;
}

bool cz_urdf_note_file(cz_urdf_reading *r, const char *path)
{
    const char *kept = cz_arena_copy_text(&r->urdf->arena, path);
    return kept && cz_array_push(&r->urdf->files, kept);
}

const char *cz_urdf_join(cz_urdf_reading *r, const char *first, const char *second)
{
    size_t size = strlen(first) + strlen(second) + 1;
    char *text = cz_arena_take(&r->arena, size, 1);
    if (text) {
        snprintf(text, size, "%s%s", first, second);
    }
    return text;
}

cz_status cz_urdf_add_link(cz_urdf_reading *r, const cz_model_link_def *link, const cz_element *source,
                           cz_error *error)
{
    uint32_t index = (uint32_t)r->links.count;
    CZ_NEED(cz_array_push(&r->links, *link) && cz_array_push(&r->sources, source) &&
            cz_text_index_put(&r->link_of_name, link->name, strlen(link->name), index) &&
            (!link->joint || cz_text_index_put(&r->link_of_joint, link->joint, strlen(link->joint), index)));
    return CZ_OK;
}

/* Roll, pitch and yaw are about the fixed axes x, y and z, in that order. */
cz_status cz_urdf_read_origin(cz_urdf_reading *r, const cz_element *element, cz_pose *pose, cz_error *error)
{
    *pose = CZ_IDENTITY_POSE;
    const cz_element *origin = cz_xml_find(element->first, "origin");
    if (!origin) {
        return CZ_OK;
    }
    for (const char **key = origin->attributes; *key; key += 2) {
        CZ_NEED(strcmp(*key, "xyz") == 0 || strcmp(*key, "rpy") == 0 || strcmp(*key, "quat_xyzw") == 0 ||
                cz_urdf_warn(r, origin, "<origin> has %s, which is not read; expected \"xyz\" and \"rpy\"",
                             cz_text_quote(*key).text));
    }
    if (cz_xml_attribute(origin, "rpy") && cz_xml_attribute(origin, "quat_xyzw")) {
        return cz_xml_fail(origin, error, "give \"rpy\" or \"quat_xyzw\", not both");
    }
    double angles[3] = {0};
    CZ_TRY(cz_xml_numbers(origin, "xyz", 3, pose->position, error));
    CZ_TRY(cz_xml_numbers(origin, "rpy", 3, angles, error));
    CZ_TRY(cz_xml_numbers(origin, "quat_xyzw", 4, pose->orientation, error));
    CZ_TRY(cz_xml_blame(origin, cz_validate_numbers(angles, 3, "\"rpy\"", error), error));
    CZ_TRY(cz_xml_blame(origin, cz_pose_check(pose, error), error));
    cz_quaternion_normalize(pose->orientation);
    for (size_t axis = 0; axis < 3; axis++) {
        double spin[3] = {0};
        spin[axis] = angles[axis];
        cz_pose_advance(pose, (const double[3]){0}, spin, 1);
    }
    return CZ_OK;
}

static cz_status check_def(const cz_urdf_def *def, cz_error *error)
{
    if (def->meshes != CZ_SHAPE_CONVEX && def->meshes != CZ_SHAPE_COMPOUND && def->meshes != CZ_SHAPE_MESH) {
        return cz_fail(error, CZ_ERROR_INVALID, "a robot's meshes are convex, compound or mesh");
    }
    if (def->mount < CZ_MOUNT_FIXED || def->mount > CZ_MOUNT_FLOATING) {
        return cz_fail(error, CZ_ERROR_INVALID, "a robot's mount is fixed, planar or floating");
    }
    for (size_t i = 0; i < def->package_count; i++) {
        if (!def->package_names || !def->package_folders || !def->package_names[i] ||
            !def->package_folders[i]) {
            return cz_fail_at(error, CZ_ERROR_INVALID, i, "package %zu has no name or no folder", i);
        }
    }
    return CZ_OK;
}

static cz_status make_model(cz_urdf_reading *r, const cz_element *robot, cz_error *error)
{
    cz_model_def def;
    cz_model_def_init(&def, sizeof def);
    def.links = r->links.items;
    def.link_count = r->links.count;
    def.ignored = r->ignored.items;
    def.ignored_count = r->ignored.count / 2;
    cz_error failure;
    cz_status status = cz_model_create(&def, &r->urdf->model, &failure);
    if (status != CZ_OK) {
        const cz_element *source = failure.index >= 0 ? r->sources.items[failure.index] : robot;
        return cz_text_fail(error, status, source->file, source->line, "%s", failure.message);
    }
    bool solid = false;
    for (size_t i = 0; i < r->links.count; i++) {
        solid |= r->links.items[i].shape != NULL;
    }
    CZ_NEED(solid || cz_urdf_warn(r, robot, "no link has a <collision>, so the robot touches nothing"));
    return CZ_OK;
}

static cz_status read_all(cz_urdf_reading *r, cz_error *error)
{
    const cz_element *robot = NULL;
    CZ_TRY(check_def(&r->def, error));
    CZ_NEED(cz_urdf_note_file(r, r->def.path));
    CZ_TRY(cz_xml_read(r->def.path, &r->arena, &robot, error));
    CZ_TRY(cz_urdf_read_tree(r, robot, error));
    CZ_TRY(cz_urdf_read_mimics(r, error));
    CZ_TRY(r->def.srdf ? cz_urdf_read_srdf(r, error) : CZ_OK);
    return make_model(r, robot, error);
}

static void free_reading(cz_urdf_reading *r)
{
    for (size_t i = 0; i < r->meshes.count; i++) {
        cz_mesh_free(r->meshes.items[i]);
    }
    cz_array_free(&r->meshes);
    cz_array_free(&r->links);
    cz_array_free(&r->sources);
    cz_array_free(&r->ignored);
    cz_text_index_free(&r->link_of_name);
    cz_text_index_free(&r->link_of_joint);
    cz_text_index_free(&r->mesh_of_path);
    cz_arena_free(&r->arena);
}

cz_status cz_urdf_load(const cz_urdf_def *def, cz_urdf **urdf, cz_error *error)
{
    cz_urdf_reading r = {0};
    cz_urdf_def_init(&r.def, sizeof r.def);
    CZ_TRY(def ? cz_def_read(&r.def, def, 0, 0, error) : CZ_OK);
    if (!r.def.path || !urdf) {
        return cz_fail(error, CZ_ERROR_INVALID, "cz_urdf_load needs a path and a place for the description");
    }
    CZ_NEED(r.urdf = cz_allocate(1, sizeof *r.urdf));
    cz_status status = read_all(&r, error);
    free_reading(&r);
    if (status != CZ_OK) {
        cz_urdf_free(r.urdf);
        return status;
    }
    *urdf = r.urdf;
    return CZ_OK;
}

void cz_urdf_free(cz_urdf *urdf)
{
    if (urdf) {
        cz_model_free(urdf->model);
        cz_array_free(&urdf->files);
        cz_array_free(&urdf->warnings);
        cz_arena_free(&urdf->arena);
        cz_free(urdf);
    }
}

const cz_model *cz_urdf_model(const cz_urdf *urdf)
{
    return urdf->model;
}

size_t cz_urdf_file_count(const cz_urdf *urdf)
{
    return urdf->files.count;
}

const char *cz_urdf_file(const cz_urdf *urdf, size_t index)
{
    return index < urdf->files.count ? urdf->files.items[index] : NULL;
}

size_t cz_urdf_warning_count(const cz_urdf *urdf)
{
    return urdf->warnings.count;
}

const char *cz_urdf_warning(const cz_urdf *urdf, size_t index)
{
    return index < urdf->warnings.count ? urdf->warnings.items[index] : NULL;
}
