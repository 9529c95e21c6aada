/* Plays keyframes into a world, a tick at a time: first joints and bodies that are put down, then grabs and
 * releases, moves, bodies that are picked up, vertices and pushes.
 */
#include <stdlib.h>

#include "client/scene/morphs.h"
#include "client/scene/track.h"
#include "server/base/pose.h"
#include "server/base/sort.h"

typedef struct player {
    cz_track track;
    double force[3], torque[3]; /* the lasting ones */
    uint32_t unsent;            /* fields */
    bool cast;                  /* some line is for it */
    uint64_t line;
} player;

struct cz_playback {
    const cz_scene *scene;
    const char *file;
    cz_keyframes frames;
    size_t next_frame;
    uint64_t tick;
    bool interpolates;
    player *players;
    cz_indices gliding; /* bodies with a goal */
    cz_indices changed; /* bodies with something unsent */
    struct {
        size_t count;
        cz_id *ids;
        uint64_t *lines;
        double *columns[4]; /* each has room for four numbers a body */
    } batch;
    CZ_ARRAY(cz_body_def) switches;
    cz_morphs morphs;
    cz_arena arena;
};

/* One tick's frames, and where they go. */
typedef struct turn {
    cz_playback *playback;
    cz_world *world;
    const cz_id *ids;
    const cz_keyframe *frames;
    size_t count;
    cz_error *error;
} turn;

void cz_playback_def_init(cz_playback_def *def, size_t size)
{
    cz_scene_def_init(def, size);
}

static cz_id id_of(const turn *t, uint32_t body)
{
    return cz_scene_id_of(t->playback->scene, t->ids, body);
}

static size_t add_row(const turn *t, uint32_t body, uint64_t line)
{
    size_t row = t->playback->batch.count++;
    t->playback->batch.ids[row] = id_of(t, body);
    t->playback->batch.lines[row] = line;
    return row;
}

static void set_cell(const turn *t, size_t column, size_t row, const double *values, size_t width)
{
    memcpy(t->playback->batch.columns[column] + width * row, values, width * sizeof *values);
}

/* Empties the batch, and puts the line of a row that was refused before the error. */
static cz_status end_batch(const turn *t, cz_status status)
{
    cz_playback *playback = t->playback;
    size_t count = playback->batch.count;
    playback->batch.count = 0;
    if (status != CZ_OK && t->error && t->error->index >= 0 && (size_t)t->error->index < count) {
        cz_text_blame(status, playback->file, playback->batch.lines[t->error->index], t->error);
    }
    return status;
}

static void mark(cz_playback *playback, uint32_t body, uint32_t fields, uint64_t line)
{
    player *moved = playback->players + body;
    if (fields && !moved->unsent) {
        playback->changed.items[playback->changed.count++] = body;
    }
    moved->unsent |= fields;
    moved->line = line;
}

static void glide(cz_playback *playback)
{
    for (size_t i = 0; i < playback->gliding.count; i++) {
        cz_track *track = &playback->players[playback->gliding.items[i]].track;
        mark(playback, playback->gliding.items[i], cz_track_glide(track, playback->tick), track->goal->line);
    }
}

/* Follows the service's own move, so that a later line that gives half a pose finds the other half. */
static void coast(cz_playback *playback, double dt)
{
    size_t kept = 0;
    for (size_t i = 0; i < playback->gliding.count; i++) {
        cz_track *track = &playback->players[playback->gliding.items[i]].track;
        if (track->goal) {
            cz_pose_advance(&track->state.pose, track->state.velocity, track->state.angular_velocity, dt);
            playback->gliding.items[kept++] = playback->gliding.items[i];
        }
    }
    playback->gliding.count = kept;
}

/* Sets the lasting force and torque that the frames with `fields` give. A grab ends both. */
static cz_status send_lasting(const turn *t, uint32_t fields)
{
    for (size_t i = 0; i < t->count; i++) {
        const cz_keyframe *frame = t->frames + i;
        player *pushed = t->playback->players + frame->body;
        if (!(frame->fields & fields)) {
            continue;
        }
        bool ends = frame->fields & CZ_KEY_GRAB;
        for (size_t axis = 0; axis < 3; axis++) {
            double force = frame->fields & CZ_KEY_FORCE ? frame->push.force[axis] : pushed->force[axis];
            double torque = frame->fields & CZ_KEY_TORQUE ? frame->push.torque[axis] : pushed->torque[axis];
            pushed->force[axis] = ends ? 0 : force;
            pushed->torque[axis] = ends ? 0 : torque;
        }
        size_t row = add_row(t, frame->body, frame->line);
        set_cell(t, 0, row, pushed->force, 3);
        set_cell(t, 1, row, pushed->torque, 3);
    }
    cz_push_def pushes;
    cz_push_def_init(&pushes, sizeof pushes);
    pushes.count = t->playback->batch.count;
    pushes.ids = t->playback->batch.ids;
    pushes.forces = t->playback->batch.columns[0];
    pushes.torques = t->playback->batch.columns[1];
    pushes.lasting = true;
    return pushes.count ? end_batch(t, cz_bodies_push(t->world, &pushes, t->error)) : CZ_OK;
}

static cz_status send_impulses(const turn *t, bool at_points)
{
    for (size_t i = 0; i < t->count; i++) {
        const cz_keyframe *frame = t->frames + i;
        if ((frame->fields & CZ_KEY_IMPULSES) && (bool)(frame->fields & CZ_KEY_POINT) == at_points) {
            size_t row = add_row(t, frame->body, frame->line);
            set_cell(t, 0, row, frame->push.impulse, 3);
            set_cell(t, 1, row, frame->push.angular_impulse, 3);
            set_cell(t, 2, row, frame->push.point, 3);
        }
    }
    cz_push_def pushes;
    cz_push_def_init(&pushes, sizeof pushes);
    pushes.count = t->playback->batch.count;
    pushes.ids = t->playback->batch.ids;
    pushes.impulses = t->playback->batch.columns[0];
    pushes.angular_impulses = t->playback->batch.columns[1];
    pushes.points = at_points ? t->playback->batch.columns[2] : NULL;
    return pushes.count ? end_batch(t, cz_bodies_push(t->world, &pushes, t->error)) : CZ_OK;
}

static cz_status send_switches(const turn *t)
{
    cz_playback *playback = t->playback;
    cz_error *error = t->error;
    playback->switches.count = 0;
    for (size_t i = 0; i < t->count; i++) {
        const cz_keyframe *frame = t->frames + i;
        if (frame->fields & (CZ_KEY_GRAB | CZ_KEY_RELEASE)) {
            cz_body_def def;
            cz_body_def_init(&def, sizeof def);
            def.id = playback->batch.ids[add_row(t, frame->body, frame->line)];
            def.motion = frame->fields & CZ_KEY_GRAB ? CZ_MOTION_KINEMATIC : CZ_MOTION_DYNAMIC;
            CZ_NEED(cz_array_push(&playback->switches, def));
        }
    }
    if (playback->switches.count == 0) {
        return CZ_OK;
    }
    return end_batch(t, cz_bodies_change(t->world, playback->switches.items, playback->switches.count,
                                         sizeof(cz_body_def), CZ_CHANGE_MOTION, error));
}

/* Only the service knows where a dynamic body has got to. `bodies` is read when it is first needed. */
static cz_status locate(const turn *t, const cz_keyframe *frame, cz_bodies **bodies, cz_pose *pose)
{
    CZ_TRY(*bodies ? CZ_OK : cz_bodies_read(t->world, bodies, t->error));
    cz_id id = id_of(t, frame->body);
    const cz_id *ids = cz_bodies_ids(*bodies);
    const cz_id *found = ids ? bsearch(&id, ids, cz_bodies_count(*bodies), sizeof id, cz_compare_ids) : NULL;
    if (!found) {
        return cz_text_fail(t->error, CZ_ERROR_NOT_FOUND, t->playback->file, frame->line,
                            "body %" PRIu64 " is no longer in the world", id);
    }
    memcpy(pose->position, cz_bodies_positions(*bodies) + 3 * (found - ids), sizeof pose->position);
    memcpy(pose->orientation, cz_bodies_orientations(*bodies) + 4 * (found - ids), sizeof pose->orientation);
    return CZ_OK;
}

static cz_status take_frame(const turn *t, const cz_keyframe *frame, cz_bodies **bodies)
{
    cz_playback *playback = t->playback;
    cz_track *track = &playback->players[frame->body].track;
    bool grabbed = frame->fields & (CZ_KEY_GRAB | CZ_KEY_DROP);
    uint32_t fields = 0;
    if (grabbed) {
        track->state = (cz_body_state){0};
        fields = CZ_KEY_VELOCITIES;
    }
    if (grabbed && frame->next_pose) {
        CZ_TRY(locate(t, frame, bodies, &track->state.pose));
        playback->gliding.items[playback->gliding.count++] = frame->body;
    }
    fields |= cz_track_take(track, frame);
    if (grabbed || frame == track->goal) {
        uint32_t velocities = cz_track_aim(track, frame->next_pose, frame->tick);
        fields |= frame->fields & CZ_KEY_RELEASE ? 0 : velocities; /* it is thrown with those that it has */
    }
    mark(playback, frame->body, fields, frame->line);
    return CZ_OK;
}

static cz_status take_frames(const turn *t)
{
    cz_bodies *bodies = NULL;
    cz_status status = CZ_OK;
    for (size_t i = 0; i < t->count && status == CZ_OK; i++) {
        status = t->frames[i].fields & (CZ_KEY_PUSH | CZ_KEY_VERTICES)
                     ? CZ_OK
                     : take_frame(t, t->frames + i, &bodies);
    }
    cz_bodies_free(bodies);
    return status;
}

/* Sends the bodies for which exactly `fields` are unsent, and takes them off the list. */
static cz_status send_batch(const turn *t, uint32_t fields)
{
    cz_playback *playback = t->playback;
    double dt = cz_world_settings(t->world)->dt;
    size_t kept = 0;
    for (size_t i = 0; i < playback->changed.count; i++) {
        uint32_t body = playback->changed.items[i];
        player *moved = playback->players + body;
        if (moved->unsent != fields) {
            playback->changed.items[kept++] = body;
            continue;
        }
        moved->unsent = 0;
        cz_body_state state =
            fields & CZ_KEY_VELOCITIES ? cz_track_state(&moved->track, dt) : moved->track.state;
        size_t row = add_row(t, body, moved->line);
        set_cell(t, 0, row, state.pose.position, 3);
        set_cell(t, 1, row, state.pose.orientation, 4);
        set_cell(t, 2, row, state.velocity, 3);
        set_cell(t, 3, row, state.angular_velocity, 3);
    }
    playback->changed.count = kept;
    cz_move_def moves;
    cz_move_def_init(&moves, sizeof moves);
    moves.count = playback->batch.count;
    moves.ids = playback->batch.ids;
    moves.positions = fields & CZ_KEY_POSITION ? playback->batch.columns[0] : NULL;
    moves.orientations = fields & CZ_KEY_ORIENTATION ? playback->batch.columns[1] : NULL;
    moves.velocities = fields & CZ_KEY_VELOCITY ? playback->batch.columns[2] : NULL;
    moves.angular_velocities = fields & CZ_KEY_ANGULAR_VELOCITY ? playback->batch.columns[3] : NULL;
    return end_batch(t, cz_bodies_move(t->world, &moves, t->error));
}

static cz_status send_moves(const turn *t)
{
    while (t->playback->changed.count) {
        CZ_TRY(send_batch(t, t->playback->players[t->playback->changed.items[0]].unsent));
    }
    return CZ_OK;
}

static cz_cue_turn cue_turn(const cz_playback *playback, cz_world *world, const cz_id *ids)
{
    return (cz_cue_turn){playback->scene, playback->file, world, ids, playback->tick, playback->interpolates};
}

cz_status cz_playback_check(cz_playback *playback, cz_world *world, double clearance, cz_verdicts **verdict,
                            cz_error *error)
{
    if (!verdict) {
        return cz_fail(error, CZ_ERROR_INVALID, "cz_playback_check needs a place for the verdict");
    }
    *verdict = NULL;
    cz_cue_turn cueing = cue_turn(playback, world, NULL);
    return cz_cues_check(&playback->frames.cues, &cueing, clearance, verdict, error);
}

cz_status cz_playback_apply(cz_playback *playback, cz_world *world, const cz_id *ids, cz_error *error)
{
    turn t = {playback, world, ids, .error = error};
    while (playback->next_frame < playback->frames.count &&
           playback->frames.items[playback->next_frame].tick == playback->tick) {
        t.frames = playback->frames.items + playback->next_frame++ - t.count++;
    }
    cz_cue_turn cueing = cue_turn(playback, world, ids);
    CZ_TRY(cz_cues_begin_tick(&playback->frames.cues, &cueing, error));
    CZ_TRY(send_lasting(&t, CZ_KEY_GRAB));
    CZ_TRY(send_switches(&t));
    glide(playback);
    CZ_TRY(take_frames(&t));
    CZ_TRY(send_moves(&t));
    CZ_TRY(cz_cues_end_tick(&playback->frames.cues, &cueing, error));
    cz_morph_turn morphing = {playback->scene, playback->file, &playback->frames, world, ids, playback->tick,
                              t.frames,        t.count};
    CZ_TRY(cz_morphs_send(&playback->morphs, &morphing, error));
    CZ_TRY(send_lasting(&t, CZ_KEY_LASTING));
    CZ_TRY(send_impulses(&t, false));
    CZ_TRY(send_impulses(&t, true));
    coast(playback, cz_world_settings(world)->dt);
    playback->tick++;
    return CZ_OK;
}

cz_status cz_playback_finish(cz_playback *playback, cz_world *world, const cz_id *ids, cz_error *error)
{
    if (playback->tick == 0) {
        return CZ_OK;
    }
    cz_cue_turn cueing = cue_turn(playback, world, ids);
    CZ_TRY(cz_cues_finish(&playback->frames.cues, &cueing, error));
    glide(playback);
    for (size_t i = 0; i < playback->gliding.count; i++) {
        player *moving = playback->players + playback->gliding.items[i];
        mark(playback, playback->gliding.items[i], cz_track_aim(&moving->track, NULL, playback->tick),
             moving->line);
    }
    playback->gliding.count = 0;
    return send_moves(&(turn){playback, world, ids, .error = error});
}

uint64_t cz_playback_ticks(const cz_playback *playback)
{
    return playback->frames.ticks;
}

bool cz_playback_has_body(const cz_playback *playback, size_t index)
{
    return index < playback->scene->bodies.count &&
           (playback->players[index].cast ||
            cz_cues_have_link(&playback->frames.cues, playback->scene, (uint32_t)index));
}

static cz_status set_goals(cz_playback *playback, cz_error *error)
{
    const cz_scene *scene = playback->scene;
    const cz_keyframe **first = cz_allocate(scene->bodies.count, sizeof *first);
    CZ_NEED(first);
    cz_keyframes_link(&playback->frames, first);
    for (uint32_t body = 0; body < scene->bodies.count; body++) {
        const cz_body_def *def = scene->bodies.items + body;
        cz_track *moving = &playback->players[body].track;
        moving->state.pose = def->pose;
        cz_quaternion_normalize(moving->state.pose.orientation);
        memcpy(moving->state.velocity, def->velocity, sizeof def->velocity);
        memcpy(moving->state.angular_velocity, def->angular_velocity, sizeof def->angular_velocity);
        cz_track_aim(moving, def->motion == CZ_MOTION_KINEMATIC ? first[body] : NULL, 0);
        if (moving->goal) {
            playback->gliding.items[playback->gliding.count++] = body;
        }
    }
    cz_free(first);
    CZ_NEED(cz_morphs_interpolate(&playback->morphs, scene, &playback->frames));
    return CZ_OK;
}

static cz_status prepare(cz_playback *playback, const cz_playback_def *def, cz_error *error)
{
    size_t count = playback->scene->bodies.count;
    cz_arena *arena = &playback->arena;
    CZ_NEED((playback->file = cz_arena_copy_text(arena, cz_text_file_name(def->path))) &&
            (playback->players = cz_allocate(count, sizeof(player))) &&
            cz_array_reserve(&playback->gliding, count) && cz_array_reserve(&playback->changed, count) &&
            (playback->batch.ids = cz_arena_take(arena, count, sizeof(cz_id))) &&
            (playback->batch.lines = cz_arena_take(arena, count, sizeof(uint64_t))));
    for (size_t i = 0; i < CZ_COUNT_OF(playback->batch.columns); i++) {
        CZ_NEED(playback->batch.columns[i] = cz_arena_take(arena, count, sizeof(double[4])));
    }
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
    made->interpolates = ours.interpolate;
    cz_status status = prepare(made, &ours, error);
    if (status != CZ_OK) {
        cz_playback_close(made);
        return status;
    }
    for (size_t i = 0; i < made->frames.count; i++) {
        made->players[made->frames.items[i].body].cast = true;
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
    cz_free(playback->players);
    cz_morphs_free(&playback->morphs);
    cz_array_free(&playback->switches);
    cz_array_free(&playback->gliding);
    cz_array_free(&playback->changed);
    cz_arena_free(&playback->arena);
    cz_free(playback);
}
