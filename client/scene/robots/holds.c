/* The `parent` of a scene's body, or of a motion line. */
#include "client/scene/scene.h"
#include "proto/search.h"
#include "server/base/frames.h"
#include "server/base/pose.h"

/* ROBOT/LINK, also for a link that has no body, such as a tool's frame. */
static bool find_link(const cz_scene *scene, const char *name, cz_hold *hold)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        uint32_t robot = cz_text_index_get(&scene->cast.robot_of_name, name, (size_t)(slash - name));
        int64_t link =
            robot == CZ_NONE ? -1 : cz_model_find_link(cz_scene_robot(scene, robot)->model, slash + 1);
        if (link >= 0) {
            hold->robot = robot;
            hold->link = (uint32_t)link;
            return true;
        }
    }
    return false;
}

static cz_status read_touches(const cz_scene *scene, cz_source source, const cz_file_parent *parent,
                              cz_arena *arena, cz_hold *hold)
{
    cz_error *error = source.error;
    uint32_t *touches = cz_arena_take(arena, parent->n_touches, sizeof(uint32_t[2]));
    CZ_NEED(touches);
    hold->touches = touches;
    for (size_t i = 0; i < parent->n_touches; i++) {
        const cz_file_body_name *name = parent->touches[i];
        uint32_t body = 0;
        CZ_TRY(cz_scene_find_body(scene, name->as_text, name->as_number,
                                  (cz_source){source.file, name, error}, NULL, &body));
        touches[hold->touch_count++] = body;
        touches[hold->touch_count] = cz_cast_twin_of(scene, body);
        hold->touch_count += touches[hold->touch_count] != CZ_NONE;
    }
    return CZ_OK;
}

cz_status cz_hold_read(const cz_scene *scene, cz_source source, const cz_file_parent *parent, cz_arena *arena,
                       cz_hold *hold)
{
    const char *name = parent->body ? parent->body->as_text : parent->as_text;
    cz_id id = parent->body ? parent->body->as_number : parent->as_number;
    hold->parent = hold->robot = CZ_NONE;
    if (name ? !name[0] : !parent->body && !parent->has_as_number) {
        return parent->n_touches ? cz_source_fail(source, "parent", "\"touches\" needs the parent's \"body\"")
                                 : CZ_OK;
    }
    if (!name || cz_scene_find_name(scene, name) >= 0 || !find_link(scene, name, hold)) {
        CZ_TRY(cz_scene_find_body(scene, name, id, source, "parent", &hold->parent));
    }
    uint32_t link = 0;
    if (cz_cast_robot_of(scene, hold->body, &link)) {
        return cz_source_fail(source, "parent", "a robot's link follows its joints, and can have no parent");
    }
    if (scene->bodies.items[hold->body].motion == CZ_MOTION_STATIC) {
        return cz_source_fail(source, "parent",
                              "a static body cannot follow a parent; use \"motion: kinematic\"");
    }
    if (cz_scene_shape_of(scene, hold->body)->fabric) {
        return cz_source_fail(source, "parent", "a cable or a cloth is held by \"pins\", and has no parent");
    }
    if (hold->parent == hold->body) {
        return cz_source_fail(source, "parent", "a body cannot be its own parent");
    }
    return read_touches(scene, source, parent, arena, hold);
}

static cz_status read_parent(cz_scene *scene, uint32_t body, cz_source source)
{
    static const char *const keys[] = {"repeat", "velocity", "angular_velocity"};
    cz_error *error = source.error;
    const cz_file_body *entry = source.part;
    cz_hold hold = {.body = body,
                    .has_pose = true,
                    .pose = scene->bodies.items[body].pose,
                    .line = cz_text_line_of(entry, "parent")};
    cz_quaternion_normalize(hold.pose.orientation);
    CZ_TRY(cz_hold_read(scene, source, entry->parent, &scene->arena, &hold));
    if (!cz_hold_has_parent(&hold)) {
        return CZ_OK;
    }
    for (size_t i = 0; i < CZ_COUNT_OF(keys); i++) {
        if (cz_text_has(entry, keys[i])) {
            return cz_source_fail(source, keys[i], "a body with a \"parent\" cannot have \"%s\"", keys[i]);
        }
    }
    CZ_NEED(cz_array_push(&scene->cast.holds, hold));
    return CZ_OK;
}

cz_status cz_cast_read_parents(cz_scene *scene, cz_error *error)
{
    for (uint32_t body = 0; body < scene->bodies.count; body++) {
        const cz_file_body *entry = scene->origins.items[body].entry;
        CZ_TRY(entry && entry->parent ? read_parent(scene, body, (cz_source){scene->file, entry, error})
                                      : CZ_OK);
    }
    return CZ_OK;
}

static cz_status place_child(cz_scene *scene, const cz_id_map *hold_of_body, const cz_hold *hold,
                             cz_error *error)
{
    const cz_hold *top = hold;
    cz_pose pose = hold->pose;
    for (size_t depth = 1; top->robot == CZ_NONE; depth++) {
        uint32_t above = cz_id_map_get(hold_of_body, (uint64_t)top->parent + 1);
        if (above == CZ_NONE) {
            break;
        }
        top = &scene->cast.holds.items[above];
        if (top == hold || depth == CZ_MAX_ATTACHED_DEPTH) {
            return cz_text_fail(
                error, CZ_ERROR_INVALID, scene->file, hold->line,
                "the body's parents make a loop, or a chain of over %d; one must have no parent",
                CZ_MAX_ATTACHED_DEPTH);
        }
        pose = cz_pose_compose(&top->pose, &pose);
    }
    cz_pose base = top->robot == CZ_NONE ? scene->bodies.items[top->parent].pose
                                         : scene->cast.robots.items[top->robot].poses[top->link];
    cz_quaternion_normalize(base.orientation);
    scene->bodies.items[hold->body].pose = cz_pose_compose(&base, &pose);
    return CZ_OK;
}

cz_status cz_cast_place_children(cz_scene *scene, cz_error *error)
{
    const cz_cast *cast = &scene->cast;
    cz_id_map hold_of_body = {0};
    CZ_NEED(cast->holds.count == 0 || cz_id_map_reserve(&hold_of_body, cast->holds.count));
    for (uint32_t i = 0; i < cast->holds.count; i++) {
        cz_id_map_put(&hold_of_body, (uint64_t)cast->holds.items[i].body + 1, i);
    }
    cz_status status = CZ_OK;
    for (size_t i = 0; status == CZ_OK && i < cast->holds.count; i++) {
        status = place_child(scene, &hold_of_body, &cast->holds.items[i], error);
    }
    cz_id_map_free(&hold_of_body);
    return status;
}

static bool define(const cz_scene *scene, const cz_hold *hold, const cz_id *ids, cz_arena *arena,
                   cz_attach_def *def)
{
    cz_id *touches = cz_arena_take(arena, hold->touch_count, sizeof *touches);
    for (size_t i = 0; touches && i < hold->touch_count; i++) {
        touches[i] = cz_scene_id_of(scene, ids, hold->touches[i]);
    }
    cz_attach_def_init(def, sizeof *def);
    def->body = cz_scene_id_of(scene, ids, hold->body);
    def->pose = hold->has_pose ? &hold->pose : NULL;
    def->touches = touches;
    def->touch_count = hold->touch_count;
    if (hold->robot == CZ_NONE) {
        def->parent = cz_scene_id_of(scene, ids, hold->parent);
    } else {
        def->robot = cz_scene_robot(scene, hold->robot)->name;
        def->link = cz_model_link(cz_scene_robot(scene, hold->robot)->model, hold->link)->name;
    }
    return touches;
}

static cz_status send(const cz_scene *scene, const char *file, const cz_hold *holds, size_t count,
                      cz_world *world, const cz_id *ids, cz_arena *arena, cz_error *error)
{
    cz_attach_def *defs = cz_arena_take(arena, count, sizeof *defs);
    uint64_t *lines = cz_arena_take(arena, count, sizeof *lines);
    CZ_NEED(defs && lines);
    size_t rows = 0;
    for (const cz_hold *hold = holds; hold < holds + count; hold++) {
        if (cz_hold_has_parent(hold)) {
            lines[rows] = hold->line;
            CZ_NEED(define(scene, hold, ids, arena, &defs[rows++]));
        }
    }
    cz_status status = rows ? cz_bodies_attach(world, defs, rows, sizeof *defs, error) : CZ_OK;
    if (status != CZ_OK && error && error->index >= 0 && (size_t)error->index < rows) {
        cz_text_blame(status, file, lines[error->index], error);
    }
    return status;
}

cz_status cz_holds_send(const cz_scene *scene, const char *file, const cz_hold *holds, size_t count,
                        cz_world *world, const cz_id *ids, cz_error *error)
{
    cz_arena arena = {0};
    cz_status status = count ? send(scene, file, holds, count, world, ids, &arena, error) : CZ_OK;
    cz_arena_free(&arena);
    return status;
}
