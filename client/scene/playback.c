/* Plays keyframes into a world, a tick at a time. */
#include <math.h>

#include "client/scene/keyframes.h"
#include "server/base/pose.h"

/* Below this angle, in radians, slerp and a straight line differ by less than rounding. */
#define STRAIGHT_ANGLE 1e-6

typedef struct track {
    cz_body_state state; /* as the service has it, for as long as there is a goal */
    cz_pose start;
    uint64_t start_tick;
    const cz_keyframe *goal; /* the pose that it is being interpolated towards */
    uint32_t unsent;         /* fields */
    uint64_t line;
} track;

struct cz_playback {
    const cz_scene *scene;
    const char *file;
    cz_keyframes frames;
    size_t next_frame;
    uint64_t tick;
    track *tracks;
    CZ_ARRAY(uint32_t) gliding; /* bodies with a goal */
    CZ_ARRAY(uint32_t) changed; /* bodies with something unsent */
    struct {
        cz_id *ids;
        uint32_t *bodies;
        double *positions, *orientations, *velocities, *angular_velocities;
    } batch;
    cz_arena arena;
};

void cz_playback_def_init(cz_playback_def *def, size_t size)
{
    cz_scene_def_init(def, size);
}

/* Along the shorter arc: Shoemake, "Animating Rotation with Quaternion Curves" (1985). */
static void slerp(const double *from, const double *to, double fraction, double *result)
{
    double end[4];
    memcpy(end, to, sizeof end);
    cz_quaternion_normalize(end);
    double sign = from[0] * end[0] + from[1] * end[1] + from[2] * end[2] + from[3] * end[3] < 0 ? -1 : 1;
    double apart = 0;
    double together = 0;
    for (size_t i = 0; i < 4; i++) {
        end[i] *= sign;
        apart += (from[i] - end[i]) * (from[i] - end[i]);
        together += (from[i] + end[i]) * (from[i] + end[i]);
    }
    /* Unlike the arc cosine of the dot product, this is accurate for small angles. */
    double angle = 2 * atan2(sqrt(apart), sqrt(together));
    for (size_t i = 0; i < 4; i++) {
        result[i] =
            angle < STRAIGHT_ANGLE
                ? from[i] + (end[i] - from[i]) * fraction
                : (from[i] * sin((1 - fraction) * angle) + end[i] * sin(fraction * angle)) / sin(angle);
    }
    cz_quaternion_normalize(result);
}

static void mark(cz_playback *playback, uint32_t body, uint32_t fields, uint64_t line)
{
    track *moved = playback->tracks + body;
    if (fields && !moved->unsent) {
        playback->changed.items[playback->changed.count++] = body;
    }
    moved->unsent |= fields;
    moved->line = line;
}

static void copy_fields(cz_body_state *to, const cz_body_state *from, uint32_t fields)
{
    if (fields & CZ_KEY_POSITION) {
        memcpy(to->pose.position, from->pose.position, sizeof to->pose.position);
    }
    if (fields & CZ_KEY_ORIENTATION) {
        memcpy(to->pose.orientation, from->pose.orientation, sizeof to->pose.orientation);
        cz_quaternion_normalize(to->pose.orientation);
    }
    if (fields & CZ_KEY_VELOCITY) {
        memcpy(to->velocity, from->velocity, sizeof to->velocity);
    }
    if (fields & CZ_KEY_ANGULAR_VELOCITY) {
        memcpy(to->angular_velocity, from->angular_velocity, sizeof to->angular_velocity);
    }
}

static void interpolate(track *moving, uint64_t tick)
{
    const cz_keyframe *goal = moving->goal;
    if (tick >= goal->tick) {
        copy_fields(&moving->state, &goal->state, goal->fields & CZ_KEY_POSE);
        return;
    }
    double fraction = (double)(tick - moving->start_tick) / (double)(goal->tick - moving->start_tick);
    for (size_t axis = 0; (goal->fields & CZ_KEY_POSITION) && axis < 3; axis++) {
        double start = moving->start.position[axis];
        moving->state.pose.position[axis] = start + (goal->state.pose.position[axis] - start) * fraction;
    }
    if (goal->fields & CZ_KEY_ORIENTATION) {
        slerp(moving->start.orientation, goal->state.pose.orientation, fraction,
              moving->state.pose.orientation);
    }
}

static void glide(cz_playback *playback)
{
    for (size_t i = 0; i < playback->gliding.count; i++) {
        track *moving = playback->tracks + playback->gliding.items[i];
        interpolate(moving, playback->tick);
        mark(playback, playback->gliding.items[i], moving->goal->fields & CZ_KEY_POSE, moving->goal->line);
    }
}

static void take_frames(cz_playback *playback)
{
    for (; playback->next_frame < playback->frames.count; playback->next_frame++) {
        const cz_keyframe *frame = playback->frames.items + playback->next_frame;
        if (frame->tick != playback->tick) {
            break;
        }
        track *moved = playback->tracks + frame->body;
        copy_fields(&moved->state, &frame->state, frame->fields);
        mark(playback, frame->body, frame->fields, frame->line);
        if (frame == moved->goal) {
            moved->start = moved->state.pose;
            moved->start_tick = frame->tick;
            moved->goal = frame->next_pose;
        }
    }
}

/* Follows the service's own move, so that a later line that gives half a pose finds the other half. */
static void coast(cz_playback *playback, double dt)
{
    size_t kept = 0;
    for (size_t i = 0; i < playback->gliding.count; i++) {
        track *moving = playback->tracks + playback->gliding.items[i];
        if (moving->goal) {
            cz_pose_advance(&moving->state.pose, moving->state.velocity, moving->state.angular_velocity, dt);
            playback->gliding.items[kept++] = playback->gliding.items[i];
        }
    }
    playback->gliding.count = kept;
}

/* Sends the bodies for which exactly `fields` are unsent, and takes them off the list. */
static cz_status send_batch(cz_playback *playback, cz_world *world, const cz_id *ids, uint32_t fields,
                            cz_error *error)
{
    __typeof__(playback->batch) batch = playback->batch;
    cz_move_def moves;
    cz_move_def_init(&moves, sizeof moves);
    size_t kept = 0;
    for (size_t i = 0; i < playback->changed.count; i++) {
        uint32_t body = playback->changed.items[i];
        track *moved = playback->tracks + body;
        if (moved->unsent != fields) {
            playback->changed.items[kept++] = body;
            continue;
        }
        size_t row = moves.count++;
        const cz_body_state *state = &moved->state;
        moved->unsent = 0;
        batch.bodies[row] = body;
        batch.ids[row] = ids ? ids[body] : playback->scene->bodies.items[body].id;
        memcpy(batch.positions + 3 * row, state->pose.position, sizeof state->pose.position);
        memcpy(batch.orientations + 4 * row, state->pose.orientation, sizeof state->pose.orientation);
        memcpy(batch.velocities + 3 * row, state->velocity, sizeof state->velocity);
        memcpy(batch.angular_velocities + 3 * row, state->angular_velocity, sizeof state->angular_velocity);
    }
    playback->changed.count = kept;
    moves.ids = batch.ids;
    moves.positions = fields & CZ_KEY_POSITION ? batch.positions : NULL;
    moves.orientations = fields & CZ_KEY_ORIENTATION ? batch.orientations : NULL;
    moves.velocities = fields & CZ_KEY_VELOCITY ? batch.velocities : NULL;
    moves.angular_velocities = fields & CZ_KEY_ANGULAR_VELOCITY ? batch.angular_velocities : NULL;
    cz_status status = cz_bodies_move(world, &moves, error);
    if (status != CZ_OK && error && error->index >= 0 && (size_t)error->index < moves.count) {
        cz_text_blame(status, playback->file, playback->tracks[batch.bodies[error->index]].line, error);
    }
    return status;
}

static cz_status send_changes(cz_playback *playback, cz_world *world, const cz_id *ids, cz_error *error)
{
    while (playback->changed.count) {
        CZ_TRY(send_batch(playback, world, ids, playback->tracks[playback->changed.items[0]].unsent, error));
    }
    return CZ_OK;
}

cz_status cz_playback_apply(cz_playback *playback, cz_world *world, const cz_id *ids, cz_error *error)
{
    glide(playback);
    take_frames(playback);
    CZ_TRY(send_changes(playback, world, ids, error));
    coast(playback, cz_world_settings(world)->dt);
    playback->tick++;
    return CZ_OK;
}

cz_status cz_playback_finish(cz_playback *playback, cz_world *world, const cz_id *ids, cz_error *error)
{
    if (playback->tick > 0) {
        glide(playback);
    }
    return send_changes(playback, world, ids, error);
}

uint64_t cz_playback_ticks(const cz_playback *playback)
{
    return playback->frames.count ? playback->frames.items[playback->frames.count - 1].tick + 1 : 0;
}

static cz_status set_goals(cz_playback *playback, cz_error *error)
{
    const cz_scene *scene = playback->scene;
    const cz_keyframe **first = cz_allocate(scene->bodies.count, sizeof *first);
    CZ_NEED(first);
    cz_keyframes_link(&playback->frames, first);
    for (uint32_t body = 0; body < scene->bodies.count; body++) {
        const cz_body_def *def = scene->bodies.items + body;
        track *moving = playback->tracks + body;
        moving->state.pose = def->pose;
        cz_quaternion_normalize(moving->state.pose.orientation);
        memcpy(moving->state.velocity, def->velocity, sizeof def->velocity);
        memcpy(moving->state.angular_velocity, def->angular_velocity, sizeof def->angular_velocity);
        moving->start = moving->state.pose;
        moving->goal = first[body];
        if (moving->goal) {
            playback->gliding.items[playback->gliding.count++] = body;
        }
    }
    cz_free(first);
    return CZ_OK;
}

static cz_status prepare(cz_playback *playback, const cz_playback_def *def, cz_error *error)
{
    size_t count = playback->scene->bodies.count;
    cz_arena *arena = &playback->arena;
    CZ_NEED((playback->file = cz_arena_copy_text(arena, cz_text_file_name(def->path))) &&
            (playback->tracks = cz_allocate(count, sizeof(track))) &&
            cz_array_reserve(&playback->gliding, count) && cz_array_reserve(&playback->changed, count) &&
            (playback->batch.ids = cz_arena_take(arena, count, sizeof(cz_id))) &&
            (playback->batch.bodies = cz_arena_take(arena, count, sizeof(uint32_t))) &&
            (playback->batch.positions = cz_arena_take(arena, count, sizeof(double[3]))) &&
            (playback->batch.orientations = cz_arena_take(arena, count, sizeof(double[4]))) &&
            (playback->batch.velocities = cz_arena_take(arena, count, sizeof(double[3]))) &&
            (playback->batch.angular_velocities = cz_arena_take(arena, count, sizeof(double[3]))));
    CZ_TRY(cz_keyframes_read(playback->scene, def->path, &playback->frames, error));
    return def->interpolate ? set_goals(playback, error) : CZ_OK;
}

cz_status cz_playback_open(const cz_scene *scene, const cz_playback_def *def, cz_playback **playback,
                           cz_error *error)
{
    cz_playback_def ours;
    CZ_TRY(cz_scene_def_read(&ours, sizeof ours, def, error));
    if (!scene || !ours.path || !playback) {
        return cz_fail(error, CZ_ERROR_INVALID, "cz_playback_open needs a scene, a path and a place for it");
    }
    cz_playback *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    made->scene = scene;
    cz_status status = prepare(made, &ours, error);
    if (status != CZ_OK) {
        cz_playback_close(made);
        return status;
    }
    *playback = made;
    return CZ_OK;
}

void cz_playback_close(cz_playback *playback)
{
    if (!playback) {
        return;
    }
    cz_keyframes_free(&playback->frames);
    cz_free(playback->tracks);
    cz_array_free(&playback->gliding);
    cz_array_free(&playback->changed);
    cz_arena_free(&playback->arena);
    cz_free(playback);
}
