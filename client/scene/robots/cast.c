/* A scene file's `robots`. */
#include <math.h>
#include <stdio.h>

#include "client/scene/bodies.h"
#include "proto/text/turns.h"
#include "proto/validate.h"

/* Radians or metres. A log of all a robot's joints has the mimics too, as their own sensors saw them. */
#define MIMIC_SLACK 1e-3

static const char *beside_scene(const cz_scene *scene, cz_arena *arena, const char *path)
{
    const char *own = scene->files.items[0];
    const char *slash = strrchr(own, '/');
    int folder = slash && path[0] != '/' ? (int)(slash - own) + 1 : 0;
    size_t size = (size_t)folder + strlen(path) + 1;
    char *joined = cz_arena_take(arena, size, 1);
    if (joined) {
        snprintf(joined, size, "%.*s%s", folder, own, path);
    }
    return joined;
}

static cz_status define_urdf(const cz_scene *scene, const cz_file_robot *entry, cz_arena *arena,
                             cz_urdf_def *def, cz_error *error)
{
    const char **names = cz_arena_take(arena, entry->n_packages, sizeof *names);
    const char **folders = cz_arena_take(arena, entry->n_packages, sizeof *folders);
    cz_urdf_def_init(def, sizeof *def);
    CZ_NEED(names && folders && (def->path = beside_scene(scene, arena, entry->urdf)) &&
            (!entry->srdf || (def->srdf = beside_scene(scene, arena, entry->srdf))));
    for (size_t i = 0; i < entry->n_packages; i++) {
        names[i] = entry->packages[i]->key;
        CZ_NEED(folders[i] = beside_scene(scene, arena, entry->packages[i]->value));
    }
    def->package_names = names;
    def->package_folders = folders;
    def->package_count = entry->n_packages;
    def->meshes = (cz_shape_type)entry->meshes;
    def->mount = (cz_mount)entry->mount;
    return CZ_OK;
}

static bool describes_the_same(const cz_file_robot *a, const cz_file_robot *b)
{
    bool same = strcmp(a->urdf, b->urdf) == 0 &&
                strcmp(a->srdf ? a->srdf : "", b->srdf ? b->srdf : "") == 0 && a->meshes == b->meshes &&
                a->mount == b->mount && a->n_packages == b->n_packages;
    for (size_t i = 0; same && i < a->n_packages; i++) {
        same = strcmp(a->packages[i]->key, b->packages[i]->key) == 0 &&
               strcmp(a->packages[i]->value, b->packages[i]->value) == 0;
    }
    return same;
}

static cz_status load_model(cz_scene *scene, cz_source source, cz_scene_robot_info *robot)
{
    cz_error *error = source.error;
    cz_arena scratch = {0};
    cz_urdf_def def;
    cz_status status = define_urdf(scene, source.part, &scratch, &def, error);
    status = status == CZ_OK ? cz_urdf_load(&def, &robot->urdf, error) : status;
    cz_arena_free(&scratch);
    CZ_TRY(cz_source_blame(source, "urdf", status));
    robot->def.model = cz_urdf_model(robot->urdf);
    for (size_t i = 0; i < cz_urdf_file_count(robot->urdf); i++) {
        CZ_NEED(cz_array_push(&scene->files, cz_urdf_file(robot->urdf, i)));
    }
    for (size_t i = 0; i < cz_urdf_warning_count(robot->urdf); i++) {
        CZ_NEED(cz_array_push(&scene->warnings, cz_urdf_warning(robot->urdf, i)));
    }
    return CZ_OK;
}

static const cz_model_link_def *link_of_joint(const cz_model *model, const char *name)
{
    for (size_t i = 0; i < cz_model_link_count(model); i++) {
        const cz_model_link_def *link = cz_model_link(model, i);
        if (link->joint && strcmp(link->joint, name) == 0) {
            return link;
        }
    }
    return NULL;
}

static double mimic_value(const cz_model *model, const cz_model_link_def *link, const double *values)
{
    double multiplier = 1;
    double offset = 0;
    for (; link->mimic != CZ_NO_LINK; link = cz_model_link(model, link->mimic)) {
        offset += multiplier * link->offset;
        multiplier *= link->multiplier;
    }
    uint32_t joint = 0;
    bool moves = link->joint && cz_model_find_joint(model, link->joint, &joint, NULL) == CZ_OK;
    return offset + (moves ? multiplier * values[joint] : 0);
}

/* Passes a fixed joint or a mimic that is given the value that it has anyway. */
static cz_status check_passive(const cz_model *model, const cz_file_joint *given, const double *values,
                               cz_error *error)
{
    const cz_model_link_def *link = link_of_joint(model, given->key);
    if (link && fabs(mimic_value(model, link, values) - given->value) <= MIMIC_SLACK) {
        return CZ_OK;
    }
    cz_text_guess guess = {.word = given->key};
    for (size_t i = 0; !link && i < cz_model_joint_count(model); i++) {
        cz_text_guess_offer(&guess, cz_model_link(model, cz_model_joint_links(model)[i])->joint);
    }
    uint32_t joint = 0;
    cz_error refusal;
    cz_model_find_joint(model, given->key, &joint, &refusal);
    return cz_fail(error, CZ_ERROR_INVALID, "%s%s", refusal.message, cz_text_suggest(&guess).text);
}

static cz_status lay_joints(const cz_model *model, cz_file_joint *const *joints, size_t count, double *values,
                            cz_error *error)
{
    size_t passive = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t joint = 0;
        if (cz_model_find_joint(model, joints[i]->key, &joint, NULL) == CZ_OK) {
            values[joint] = joints[i]->value;
        } else {
            passive++;
        }
    }
    for (size_t i = 0; passive && i < count; i++) {
        uint32_t joint = 0;
        if (cz_model_find_joint(model, joints[i]->key, &joint, NULL) != CZ_OK) {
            CZ_TRY(check_passive(model, joints[i], values, error));
        }
    }
    return cz_model_check(model, values, error);
}

cz_status cz_cast_read_joints(cz_source source, const cz_robot_def *robot, cz_file_joint *const *joints,
                              size_t count, double *values)
{
    cz_status status = lay_joints(robot->model, joints, count, values, source.error);
    if (status != CZ_OK) {
        cz_error_prefix(source.error, "robot %s: ", cz_text_quote(robot->name).text);
    }
    return cz_source_blame(source, "joints", status);
}

static cz_status read_place(cz_scene *scene, cz_source source, cz_scene_robot_info *robot)
{
    cz_error *error = source.error;
    const cz_file_robot *entry = source.part;
    const cz_model *model = robot->def.model;
    double *values =
        cz_arena_copy(&scene->arena, cz_model_rest(model), cz_model_joint_count(model), sizeof *values);
    robot->poses = cz_arena_take(&scene->arena, cz_model_link_count(model), sizeof *robot->poses);
    CZ_NEED(values && robot->poses);
    robot->def.values = values;
    CZ_TRY(CZ_SOURCE_VECTOR(source, entry, position, robot->def.pose.position));
    CZ_TRY(cz_turn_read(source, entry->orientation, robot->def.pose.orientation));
    CZ_TRY(cz_cast_read_joints(source, &robot->def, entry->joints, entry->n_joints, values));
    return cz_model_place(model, &robot->def.pose, values, 1, robot->poses, error);
}

static cz_status read_pattern(cz_scene *scene, cz_source source, cz_body_def *def)
{
    const cz_file_robot *entry = source.part;
    cz_body_def_init(def, sizeof *def);
    CZ_TRY(cz_source_range(source, "margin", entry->margin, 0, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_source_range(source, "friction", entry->friction, 0, CZ_MAX_MAGNITUDE));
    CZ_TRY(cz_scene_read_layers(scene, source, "layer", entry->layer, entry->n_layer, &def->layers));
    CZ_TRY(cz_scene_read_layers(scene, source, "collides_with", entry->collides_with, entry->n_collides_with,
                                &def->mask));
    def->margin = entry->margin;
    def->friction = entry->friction;
    return def->layers
               ? CZ_OK
               : cz_source_fail(source, "layer", "\"layer\" is empty; expected a name or a list of names");
}

static cz_status add_links(cz_scene *scene, cz_source source, cz_scene_robot_info *robot)
{
    cz_error *error = source.error;
    const cz_model *model = robot->def.model;
    cz_body_def def;
    CZ_TRY(read_pattern(scene, source, &def));
    CZ_NEED(robot->bodies = cz_arena_take(&scene->arena, cz_model_link_count(model), sizeof *robot->bodies));
    for (size_t i = 0; i < cz_model_link_count(model); i++) {
        const cz_model_link_def *link = cz_model_link(model, i);
        robot->bodies[i] = link->shape ? (uint32_t)scene->bodies.count : CZ_NONE;
        if (link->shape) {
            char name[2 * (CZ_MAX_NAME_BYTES + 1)];
            snprintf(name, sizeof name, "%s/%s", robot->def.name, link->name);
            def.motion = cz_model_link_moves(model, i) ? CZ_MOTION_KINEMATIC : CZ_MOTION_STATIC;
            def.pose = robot->poses[i];
            CZ_TRY(cz_scene_take_name(scene, source, name, &def.name));
            CZ_NEED(cz_array_push(&scene->bodies, def) &&
                    cz_array_push(&scene->origins, (cz_body_origin){.line = robot->line}));
        }
    }
    for (size_t i = 0; i < 2 * cz_model_ignored_count(model); i++) {
        CZ_NEED(cz_array_push(&scene->ignored, robot->bodies[cz_model_ignored(model)[i]]) &&
                (i % 2 || cz_array_push(&scene->ignored_lines, robot->line)));
    }
    return CZ_OK;
}

static cz_status read_robot(cz_scene *scene, cz_file_robot *const *entries, uint32_t index, cz_error *error)
{
    cz_cast *cast = &scene->cast;
    const cz_file_robot *entry = entries[index];
    cz_source source = {scene->file, entry, error};
    CZ_TRY(cz_source_blame(source, "name", cz_validate_name(entry->name, "a robot", error)));
    uint32_t first = cz_text_index_get(&cast->robot_of_name, entry->name, strlen(entry->name));
    if (first < cast->robots.count) {
        return cz_source_fail(source, "name", "duplicate name %s; the robot on line %" PRIu64 " has it",
                              cz_text_quote(entry->name).text, cast->robots.items[first].line);
    }
    CZ_NEED(cz_array_push(&cast->robots, (cz_scene_robot_info){.line = cz_text_line_of(entry, NULL)}));
    cz_scene_robot_info *robot = &cast->robots.items[index];
    cz_robot_def_init(&robot->def, sizeof robot->def);
    CZ_NEED((robot->def.name = cz_arena_copy_text(&scene->arena, entry->name)) &&
            cz_text_index_put(&cast->robot_of_name, robot->def.name, strlen(entry->name), index));
    for (uint32_t i = 0; i < index && !robot->def.model; i++) {
        robot->def.model = describes_the_same(entries[i], entry) ? cast->robots.items[i].def.model : NULL;
    }
    CZ_TRY(robot->def.model ? CZ_OK : load_model(scene, source, robot));
    CZ_TRY(read_place(scene, source, robot));
    return add_links(scene, source, robot);
}

cz_status cz_cast_read_robots(cz_scene *scene, const cz_file_scene *file, cz_error *error)
{
    enum {
        MOST_ROBOTS = 4096
    };
    if (file->n_robots > MOST_ROBOTS) {
        return cz_text_fail(error, CZ_ERROR_LIMIT, scene->file, cz_text_line_of(file, "robots"),
                            "there are %zu robots; the limit is %d", file->n_robots, MOST_ROBOTS);
    }
    for (uint32_t i = 0; i < file->n_robots; i++) {
        CZ_TRY(read_robot(scene, file->robots, i, error));
    }
    return CZ_OK;
}

cz_status cz_cast_share_shapes(cz_scene *scene, cz_error *error)
{
    const cz_scene_robot_info *robots = scene->cast.robots.items;
    for (size_t index = 0; index < scene->cast.robots.count; index++) {
        const cz_scene_robot_info *robot = &robots[index];
        const cz_scene_robot_info *first = robots;
        while (first->def.model != robot->def.model) {
            first++;
        }
        for (size_t i = 0; i < cz_model_link_count(robot->def.model); i++) {
            const cz_shape_def *shape = cz_model_link(robot->def.model, i)->shape;
            if (shape) {
                CZ_NEED(first != robot || (cz_array_push(&scene->shapes, *shape) &&
                                           cz_array_push(&scene->shape_lines, robot->line)));
                scene->bodies.items[robot->bodies[i]].shape =
                    first == robot ? scene->shapes.count : scene->bodies.items[first->bodies[i]].shape;
            }
        }
    }
    return CZ_OK;
}

const cz_scene_robot_info *cz_cast_robot_of(const cz_scene *scene, uint32_t body, uint32_t *link)
{
    const char *name = scene->cast.robots.count ? scene->bodies.items[body].name : NULL;
    for (const char *slash = name ? strchr(name, '/') : NULL; slash; slash = strchr(slash + 1, '/')) {
        uint32_t index = cz_text_index_get(&scene->cast.robot_of_name, name, (size_t)(slash - name));
        const cz_scene_robot_info *robot = index == CZ_NONE ? NULL : &scene->cast.robots.items[index];
        int64_t found = robot ? cz_model_find_link(robot->def.model, slash + 1) : -1;
        if (found >= 0 && robot->bodies[found] == body) {
            *link = (uint32_t)found;
            return robot;
        }
    }
    return NULL;
}

uint32_t cz_cast_twin_of(const cz_scene *scene, uint32_t body)
{
    uint32_t link = 0;
    const cz_scene_robot_info *robot = cz_cast_robot_of(scene, body, &link);
    const cz_model_link_def *next = robot ? cz_model_link(robot->def.model, link + 1) : NULL;
    return next && next->extends_parent ? robot->bodies[link + 1] : CZ_NONE;
}

cz_status cz_cast_widen_ignored(cz_scene *scene, cz_error *error)
{
    size_t first = 0;
    for (size_t i = 0; i < scene->cast.robots.count; i++) {
        first += cz_model_ignored_count(scene->cast.robots.items[i].def.model);
    }
    for (size_t pair = first, count = scene->ignored_lines.count; pair < count; pair++) {
        const uint32_t *given = scene->ignored.items + 2 * pair;
        uint32_t sides[2][2] = {{given[0], cz_cast_twin_of(scene, given[0])},
                                {given[1], cz_cast_twin_of(scene, given[1])}};
        uint64_t line = scene->ignored_lines.items[pair];
        for (size_t choice = 1; choice < 4; choice++) {
            uint32_t a = sides[0][choice & 1];
            uint32_t b = sides[1][choice >> 1];
            CZ_NEED(a == CZ_NONE || b == CZ_NONE || a == b ||
                    (cz_array_push(&scene->ignored, a) && cz_array_push(&scene->ignored, b) &&
                     cz_array_push(&scene->ignored_lines, line)));
        }
    }
    return CZ_OK;
}

cz_status cz_cast_adopt(const cz_scene *scene, size_t robot, cz_world *world, const cz_id *ids,
                        cz_error *error)
{
    const cz_scene_robot_info *info = &scene->cast.robots.items[robot];
    cz_robot_def def = info->def;
    cz_id *bodies = cz_allocate(cz_model_link_count(def.model), sizeof *bodies);
    CZ_NEED(bodies);
    for (size_t i = 0; i < cz_model_link_count(def.model); i++) {
        bodies[i] = info->bodies[i] == CZ_NONE ? 0 : cz_scene_id_of(scene, ids, info->bodies[i]);
    }
    def.bodies = bodies;
    cz_status status = cz_robot_add(world, &def, error);
    cz_free(bodies);
    return cz_text_blame(status, scene->file, info->line, error);
}

cz_status cz_cast_add(const cz_scene *scene, cz_world *world, const cz_id *ids, cz_error *error)
{
    const cz_cast *cast = &scene->cast;
    cz_status status = CZ_OK;
    size_t added = 0;
    while (added < cast->robots.count && (status = cz_cast_adopt(scene, added, world, ids, error)) == CZ_OK) {
        added++;
    }
    if (status == CZ_OK) {
        status = cz_holds_send(scene, scene->file, cast->holds.items, cast->holds.count, world, ids, error);
    }
    while (status != CZ_OK && added > 0) {
        cz_robot_remove(world, cast->robots.items[--added].def.name, NULL);
    }
    return status;
}

void cz_cast_free(cz_cast *cast)
{
    for (size_t i = 0; i < cast->robots.count; i++) {
        cz_urdf_free(cast->robots.items[i].urdf);
    }
    cz_array_free(&cast->robots);
    cz_array_free(&cast->holds);
    cz_text_index_free(&cast->robot_of_name);
}

size_t cz_scene_robot_count(const cz_scene *scene)
{
    return scene->cast.robots.count;
}

const cz_robot_def *cz_scene_robot(const cz_scene *scene, size_t index)
{
    return index < scene->cast.robots.count ? &scene->cast.robots.items[index].def : NULL;
}
