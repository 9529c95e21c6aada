#include "client/scene/keyframes.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#include "proto/text/input.h"
#include "proto/text/turns.h"
#include "proto/validate.h"
#include "server/base/pose.h"
#include "server/base/scratch.h"

typedef struct sighting {
    uint64_t tick, line; /* line 0: none yet */
    bool switched;       /* from its motion in the scene */
} sighting;

typedef struct reader {
    const cz_scene *scene;
    cz_text_input input;
    const char *folder;
    FILE *spool, *value_spool; /* the second once there are vertices */
    size_t count, value_count;
    sighting latest;
    sighting *of_body;
    cz_cues *cues;
} reader;

static cz_status fail_to_spool(const reader *r, cz_error *error)
{
    return cz_fail(error, CZ_ERROR_FAILED, "cannot keep %s in a temporary file under %s: %s", r->input.file,
                   r->folder, strerror(errno));
}

static cz_status find_body(const cz_scene *scene, cz_source source, const cz_file_motion_line *line,
                           uint32_t *body)
{
    const char *name = line->name && line->name[0] ? line->name : NULL;
    if (!name && !line->has_id) {
        return cz_source_fail(source, NULL, "the line needs the \"id\" or the \"name\" of a body");
    }
    CZ_TRY(cz_scene_find_body(scene, name, line->id, source, NULL, body));
    const cz_body_def *def = scene->bodies.items + *body;
    if (name && line->has_id && def->id != line->id) {
        return cz_source_fail(source, NULL, "the body %s has the id %" PRIu64 ", not %" PRIu64,
                              cz_text_quote(name).text, def->id, line->id);
    }
    return CZ_OK;
}

static cz_status check_tick(reader *r, cz_source source, const cz_keyframe *frame)
{
    if (frame->tick >= CZ_ID_MAX) {
        return cz_source_fail(source, NULL, "the tick is too large; expected one below 2^53 - 1");
    }
    if (frame->tick < r->latest.tick) {
        return cz_source_fail(source, NULL, "tick %" PRIu64 " follows tick %" PRIu64 "; expected tick order",
                              frame->tick, r->latest.tick);
    }
    r->latest = (sighting){.tick = frame->tick, .line = frame->line};
    return CZ_OK;
}

static cz_status check_repeat(const reader *r, cz_source source, const cz_keyframe *frame)
{
    sighting *last = r->of_body + frame->body;
    if (last->line && last->tick == frame->tick) {
        return cz_source_fail(source, NULL,
                              "repeated line: line %" PRIu64 " already moves this body on tick %" PRIu64,
                              last->line, frame->tick);
    }
    *last = (sighting){frame->tick, frame->line, last->switched};
    return CZ_OK;
}

static cz_status fail_for_body(cz_source source, const cz_body_def *def, const char *why)
{
    return cz_source_fail(source, NULL, "body %" PRIu64 "%s%s is %s", def->id, def->name ? " " : "",
                          def->name ? cz_text_quote(def->name).text : "", why);
}

static cz_status read_state(cz_source source, const cz_file_motion_line *line, cz_keyframe *frame)
{
    frame->state.pose.orientation[3] = 1;
    CZ_TRY(CZ_SOURCE_VECTOR(source, line, position, frame->state.pose.position));
    CZ_TRY(cz_turn_read(source, line->orientation, frame->state.pose.orientation));
    CZ_TRY(CZ_SOURCE_VECTOR(source, line, velocity, frame->state.velocity));
    CZ_TRY(CZ_SOURCE_VECTOR(source, line, angular_velocity, frame->state.angular_velocity));
    frame->fields = (line->n_position ? CZ_KEY_POSITION : 0) | (line->orientation ? CZ_KEY_ORIENTATION : 0) |
                    (line->n_velocity ? CZ_KEY_VELOCITY : 0) |
                    (line->n_angular_velocity ? CZ_KEY_ANGULAR_VELOCITY : 0);
    return CZ_OK;
}

static cz_status read_push(cz_source source, const cz_file_motion_line *line, cz_keyframe *frame)
{
    frame->push = (cz_body_push){0};
    CZ_TRY(CZ_SOURCE_VECTOR(source, line, force, frame->push.force));
    CZ_TRY(CZ_SOURCE_VECTOR(source, line, torque, frame->push.torque));
    CZ_TRY(CZ_SOURCE_VECTOR(source, line, impulse, frame->push.impulse));
    CZ_TRY(CZ_SOURCE_VECTOR(source, line, angular_impulse, frame->push.angular_impulse));
    CZ_TRY(CZ_SOURCE_VECTOR(source, line, point, frame->push.point));
    if (line->n_point && (!line->n_impulse || line->n_force)) {
        return cz_source_fail(
            source, NULL,
            "\"point\" is where an \"impulse\" acts; a \"force\" acts on the centre of mass, so "
            "give it a \"torque\" instead");
    }
    frame->fields = (line->n_force ? CZ_KEY_FORCE : 0) | (line->n_torque ? CZ_KEY_TORQUE : 0) |
                    (line->n_impulse || line->n_angular_impulse ? CZ_KEY_IMPULSES : 0) |
                    (line->n_point ? CZ_KEY_POINT : 0);
    return CZ_OK;
}

/* Whether the line is what a record of poses has for this static body. */
static bool restates(const cz_keyframe *frame, const cz_body_def *def)
{
    cz_body_state given = frame->state;
    cz_pose pose = def->pose;
    cz_quaternion_normalize(given.pose.orientation);
    cz_quaternion_normalize(pose.orientation);
    bool same = frame->fields == CZ_KEY_STATE && given.pose.orientation[3] == pose.orientation[3];
    for (size_t axis = 0; axis < 3; axis++) {
        same &= given.pose.position[axis] == pose.position[axis] &&
                given.pose.orientation[axis] == pose.orientation[axis] && given.velocity[axis] == 0 &&
                given.angular_velocity[axis] == 0;
    }
    return same;
}

static cz_status follow_motion(reader *r, cz_source source, cz_keyframe *frame, bool pushes)
{
    const cz_file_motion_line *line = source.part;
    const cz_body_def *def = r->scene->bodies.items + frame->body;
    sighting *last = r->of_body + frame->body;
    bool dynamic = (def->motion == CZ_MOTION_DYNAMIC) != last->switched;
    if (line->has_motion && (cz_motion)line->motion == CZ_MOTION_STATIC) {
        return cz_source_fail(source, NULL,
                              "a line cannot make a body static; expected kinematic or dynamic");
    }
    if (line->has_motion && ((cz_motion)line->motion == CZ_MOTION_DYNAMIC) != dynamic) {
        frame->fields |= dynamic ? CZ_KEY_GRAB : CZ_KEY_RELEASE;
        last->switched = !last->switched;
        dynamic = !dynamic;
    }
    frame->fields &= dynamic ? ~(uint32_t)CZ_KEY_DROP : UINT32_MAX;
    return pushes && !dynamic ? fail_for_body(source, def, "kinematic; only a dynamic body can be pushed")
                              : CZ_OK;
}

static cz_status spool(reader *r, const cz_keyframe *frame, cz_error *error)
{
    if (!frame->fields) {
        return CZ_OK;
    }
    r->count++;
    return fwrite(frame, sizeof *frame, 1, r->spool) == 1 ? CZ_OK : fail_to_spool(r, error);
}

static cz_status open_spool(reader *r, FILE **file, cz_error *error)
{
    *file = cz_scratch_open(&r->folder);
    return *file ? CZ_OK : errno == ENOMEM ? cz_fail_memory(error) : fail_to_spool(r, error);
}

static cz_status spool_vertices(reader *r, cz_source source, cz_keyframe frame)
{
    const cz_file_motion_line *line = source.part;
    const cz_body_def *def = r->scene->bodies.items + frame.body;
    const cz_shape_def *shape = cz_scene_shape_of(r->scene, frame.body);
    if (shape->type != CZ_SHAPE_MESH && shape->type != CZ_SHAPE_CLOUD && !shape->fabric && !shape->cells) {
        return fail_for_body(source, def,
                             "not a mesh; only a mesh, cable, cloth, cloud or cavity has \"vertices\"");
    }
    if (line->n_vertices != shape->vertex_count) {
        char why
            [sizeof "given 18446744073709551615 vertices; expected 18446744073709551615, as its shape has"];
        snprintf(why, sizeof why, "given %zu %s; expected %zu, as its shape has",
                 CZ_COUNTED(line->n_vertices, "vertex", "vertices"), shape->vertex_count);
        return fail_for_body(source, def, why);
    }
    CZ_TRY(r->value_spool ? CZ_OK : open_spool(r, &r->value_spool, source.error));
    for (size_t i = 0; i < line->n_vertices; i++) {
        const Collizone__File__Row *vertex = line->vertices[i];
        if (vertex->n_as_list != 3 || !cz_numbers_are_sound(vertex->as_list, 3)) {
            return cz_source_fail(source, NULL, "vertex %zu is not [x, y, z] with each within %g", i,
                                  CZ_MAX_MAGNITUDE);
        }
        if (fwrite(vertex->as_list, sizeof(double[3]), 1, r->value_spool) != 1) {
            return fail_to_spool(r, source.error);
        }
    }
    frame.fields = CZ_KEY_VERTICES;
    frame.first_value = r->value_count;
    frame.next_vertices = NULL;
    r->value_count += 3 * line->n_vertices;
    return spool(r, &frame, source.error);
}

static cz_status take(reader *r, const cz_file_motion_line *line, cz_error *error)
{
    if (line->gone) {
        return CZ_OK;
    }
    cz_source source = {r->input.file, line, error};
    cz_keyframe frame = {.tick = line->tick, .line = r->input.lines};
    CZ_TRY(check_tick(r, source, &frame));
    if (line->robot || cz_text_has(line, "joints")) {
        return cz_cues_take_robot(r->cues, r->scene, source);
    }
    CZ_TRY(find_body(r->scene, source, line, &frame.body));
    CZ_TRY(check_repeat(r, source, &frame));
    cz_keyframe push = frame;
    CZ_TRY(read_state(source, line, &frame));
    CZ_TRY(read_push(source, line, &push));
    const cz_body_def *def = r->scene->bodies.items + frame.body;
    bool deforms = cz_text_has(line, "vertices");
    if (def->motion == CZ_MOTION_STATIC) {
        return restates(&frame, def) && !push.fields && !line->has_motion && !deforms && !line->parent
                   ? CZ_OK
                   : fail_for_body(source, def, "static; only kinematic and dynamic bodies move");
    }
    CZ_TRY(cz_cues_take_body(r->cues, r->scene, source, &frame, push.fields));
    CZ_TRY(follow_motion(r, source, &frame, push.fields));
    CZ_TRY(spool(r, &frame, error));
    CZ_TRY(deforms ? spool_vertices(r, source, frame) : CZ_OK);
    return spool(r, &push, error);
}

/* Leaves `*items` alone if there are none. */
static cz_status map_spool(const reader *r, FILE *file, size_t size, void **items, cz_error *error)
{
    if (size == 0) {
        return CZ_OK;
    }
    void *mapped = fflush(file) == 0 ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0)
                                     : MAP_FAILED;
    if (mapped == MAP_FAILED) {
        return fail_to_spool(r, error);
    }
    *items = mapped;
    return CZ_OK;
}

static cz_status read_lines(reader *r, cz_keyframes *frames, cz_error *error)
{
    CZ_TRY(open_spool(r, &r->spool, error));
    cz_text_line line;
    CZ_TRY(cz_text_input_next(&r->input, true, &line, error));
    while (line.text) {
        cz_message *message = NULL;
        CZ_TRY(cz_text_read_json(&line, CZ_TEXT_KNOWN_KEYS, &collizone__file__motion_line__descriptor,
                                 &message, error));
        cz_status status = take(r, (const cz_file_motion_line *)message->root, error);
        cz_message_release(message);
        CZ_TRY(status);
        CZ_TRY(cz_text_input_next(&r->input, true, &line, error));
    }
    void *items = NULL;
    void *values = NULL;
    CZ_TRY(map_spool(r, r->spool, r->count * sizeof(cz_keyframe), &items, error));
    cz_status status = map_spool(r, r->value_spool, r->value_count * sizeof(double), &values, error);
    *frames = (cz_keyframes){items,  r->count,       r->latest.line ? r->latest.tick + 1 : 0,
                             values, r->value_count, frames->cues};
    return status;
}

cz_status cz_keyframes_read(const cz_scene *scene, const char *path, cz_keyframes *frames, cz_error *error)
{
    reader r = {.scene = scene, .cues = &frames->cues};
    CZ_TRY(cz_text_input_open(&r.input, path, error));
    r.of_body = cz_allocate(scene->bodies.count, sizeof *r.of_body);
    cz_status status =
        r.of_body && cz_cues_open(r.cues, scene) ? read_lines(&r, frames, error) : cz_fail_memory(error);
    if (r.spool) {
        fclose(r.spool);
    }
    if (r.value_spool) {
        fclose(r.value_spool);
    }
    cz_free(r.of_body);
    cz_text_input_close(&r.input);
    return status;
}

void cz_keyframes_link(cz_keyframes *frames, const cz_keyframe **first)
{
    for (size_t i = frames->count; i-- > 0;) {
        cz_keyframe *frame = frames->items + i;
        if (frame->fields & (CZ_KEY_POSE | CZ_KEY_GRAB | CZ_KEY_RELEASE | CZ_KEY_HELD)) {
            bool held = frame->fields & CZ_KEY_HELD;
            bool sets_out = held ? frame->fields & CZ_KEY_DROP : !(frame->fields & CZ_KEY_RELEASE);
            frame->next_pose = sets_out ? first[frame->body] : NULL;
            first[frame->body] = (frame->fields & CZ_KEY_POSE) && !held ? frame : NULL;
        }
    }
}

void cz_keyframes_free(cz_keyframes *frames)
{
    cz_cues_free(&frames->cues);
    if (frames->items) {
        munmap(frames->items, frames->count * sizeof *frames->items);
    }
    if (frames->values) {
        munmap(frames->values, frames->value_count * sizeof *frames->values);
    }
}
