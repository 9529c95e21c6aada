/* Plays the cues of robots and parents into a world. */
#include "client/scene/robots/cues.h"

/* A robot's way from its last line, or from the scene, to its next. */
typedef struct leg {
    const double *from, *to; /* the same unless it is being interpolated */
    uint64_t start, end;
    size_t width;
    bool begins; /* with a line on the tick */
} leg;

static leg leg_at(const cz_cues *cues, const cz_cue_turn *turn, size_t robot, uint64_t tick)
{
    const cz_puppet *puppet = &cues->puppets[robot];
    const cz_robot_def *def = cz_scene_robot(turn->scene, robot);
    size_t past = 0;
    for (size_t beyond = puppet->ticks.count; past < beyond;) {
        size_t middle = (past + beyond) / 2;
        if (puppet->ticks.items[middle] <= tick) {
            past = middle + 1;
        } else {
            beyond = middle;
        }
    }
    leg way = {.width = cz_model_joint_count(def->model)};
    way.from = way.to = past ? puppet->values.items + (past - 1) * way.width : def->values;
    way.start = past ? puppet->ticks.items[past - 1] : 0;
    way.begins = past && way.start == tick;
    if (turn->interpolates && past < puppet->ticks.count) {
        way.to = puppet->values.items + past * way.width;
        way.end = puppet->ticks.items[past];
    }
    return way;
}

static void blend(const leg *way, uint64_t tick, double *values)
{
    double share = way->to == way->from ? 0 : (double)(tick - way->start) / (double)(way->end - way->start);
    for (size_t i = 0; i < way->width; i++) {
        values[i] = way->from[i] + (way->to[i] - way->from[i]) * share;
    }
}

/* A client that has joined the world, and not added the scene, has yet to know its robots. */
static cz_status introduce(const cz_cue_turn *turn, cz_error *error)
{
    for (size_t i = 0; i < cz_scene_robot_count(turn->scene); i++) {
        if (!cz_robot_model(turn->world, cz_scene_robot(turn->scene, i)->name)) {
            CZ_TRY(cz_cast_adopt(turn->scene, i, turn->world, turn->ids, error));
        }
    }
    return CZ_OK;
}

static cz_status move(const cz_cue_turn *turn, size_t robot, const leg *way, bool goes_on, cz_error *error)
{
    const cz_world_def *settings = cz_world_settings(turn->world);
    cz_robot_move_def def;
    cz_robot_move_def_init(&def, sizeof def);
    def.robot = cz_scene_robot(turn->scene, robot)->name;
    const cz_model *model = cz_robot_model(turn->world, def.robot);
    if (!model || cz_model_joint_count(model) != way->width) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "the world's robot \"%s\" is not the scene's", def.robot);
    }
    double *values = cz_allocate(way->width, sizeof(double[2]));
    CZ_NEED(values);
    blend(way, turn->tick, values);
    def.values = values;
    if (goes_on && way->to != way->from && settings->driver) {
        for (size_t i = 0; i < way->width; i++) {
            values[way->width + i] =
                (way->to[i] - way->from[i]) / ((double)(way->end - way->start) * settings->dt);
        }
        def.velocities = values + way->width;
    }
    cz_status status = cz_robot_move(turn->world, &def, error);
    cz_free(values);
    return status;
}

static size_t count_holds(const cz_cues *cues, uint64_t tick)
{
    size_t end = cues->next_hold;
    while (end < cues->holds.count && cues->holds.items[end].tick == tick) {
        end++;
    }
    return end - cues->next_hold;
}

cz_status cz_cues_begin_tick(cz_cues *cues, const cz_cue_turn *turn, cz_error *error)
{
    CZ_TRY(turn->tick == 0 ? introduce(turn, error) : CZ_OK);
    for (size_t robot = 0; robot < cues->puppet_count; robot++) {
        leg way = leg_at(cues, turn, robot, turn->tick);
        CZ_TRY(way.begins || way.to != way.from ? move(turn, robot, &way, true, error) : CZ_OK);
    }
    for (size_t i = 0, count = count_holds(cues, turn->tick); i < count; i++) {
        const cz_hold *hold = &cues->holds.items[cues->next_hold + i];
        if (!cz_hold_has_parent(hold)) {
            cz_id id = cz_scene_id_of(turn->scene, turn->ids, hold->body);
            CZ_TRY(
                cz_text_blame(cz_bodies_detach(turn->world, &id, 1, error), turn->file, hold->line, error));
        }
    }
    return CZ_OK;
}

/* Leaving a parent heeds the pairs that it ignored, and the scene may ignore some of those for good. */
static cz_status ignore_again(const cz_cue_turn *turn, uint32_t body, cz_error *error)
{
    const uint32_t *pair = cz_scene_ignored(turn->scene);
    for (size_t left = cz_scene_ignored_count(turn->scene); left > 0; left--, pair += 2) {
        if (pair[0] == body || pair[1] == body) {
            cz_id ids[2] = {cz_scene_id_of(turn->scene, turn->ids, pair[0]),
                            cz_scene_id_of(turn->scene, turn->ids, pair[1])};
            cz_status status = cz_pairs_ignore(turn->world, ids, 1, error);
            CZ_TRY(status == CZ_ERROR_NOT_FOUND ? CZ_OK : status);
        }
    }
    return CZ_OK;
}

cz_status cz_cues_end_tick(cz_cues *cues, const cz_cue_turn *turn, cz_error *error)
{
    size_t count = count_holds(cues, turn->tick);
    if (count == 0) {
        return CZ_OK;
    }
    const cz_hold *holds = cues->holds.items + cues->next_hold;
    cues->next_hold += count;
    CZ_TRY(cz_holds_send(turn->scene, turn->file, holds, count, turn->world, turn->ids, error));
    for (size_t i = 0; i < count; i++) {
        CZ_TRY(ignore_again(turn, holds[i].body, error));
    }
    return CZ_OK;
}

cz_status cz_cues_finish(const cz_cues *cues, const cz_cue_turn *turn, cz_error *error)
{
    for (size_t robot = 0; robot < cues->puppet_count; robot++) {
        leg way = leg_at(cues, turn, robot, turn->tick - 1);
        CZ_TRY(way.to != way.from ? move(turn, robot, &way, false, error) : CZ_OK);
    }
    return CZ_OK;
}

static cz_status check_moving(const cz_cues *cues, const cz_cue_turn *turn, cz_check_def *def,
                              cz_arena *arena, cz_verdicts **verdict, cz_error *error)
{
    size_t width = 0;
    for (size_t robot = 0; robot < cues->puppet_count; robot++) {
        width += cz_model_joint_count(cz_scene_robot(turn->scene, robot)->model);
    }
    const char **names = cz_arena_take(arena, cues->puppet_count, sizeof *names);
    double *starts = cz_arena_take(arena, width, sizeof *starts);
    double *ends = cz_arena_take(arena, width, sizeof *ends);
    CZ_NEED(names && starts && ends);
    def->robots = names;
    def->values = starts;
    def->ends = ends;
    for (size_t robot = 0; robot < cues->puppet_count; robot++) {
        leg before = leg_at(cues, turn, robot, turn->tick - 1);
        leg now = leg_at(cues, turn, robot, turn->tick);
        blend(&before, turn->tick - 1, starts);
        blend(&now, turn->tick, ends);
        if (memcmp((const void *)starts, (const void *)ends, now.width * sizeof *ends) != 0) {
            names[def->robot_count++] = cz_scene_robot(turn->scene, robot)->name;
            starts += now.width;
            ends += now.width;
        }
    }
    return def->robot_count ? cz_check_paths(turn->world, def, verdict, error) : CZ_OK;
}

/* A link that moves as a body has no joints to follow, and only a continuous world sweeps it. */
static cz_status refuse_link_lines(const cz_cues *cues, const cz_cue_turn *turn, cz_error *error)
{
    for (size_t robot = 0; robot < cues->puppet_count; robot++) {
        uint64_t line = cues->puppets[robot].link_line;
        if (line && !cz_world_settings(turn->world)->continuous) {
            return cz_text_fail(
                error, CZ_ERROR_INVALID, turn->file, line,
                "the robot %s moves by its links here, so its path between ticks cannot be checked; "
                "give its \"joints\", or give the world \"continuous: true\"",
                cz_text_quote(cz_scene_robot(turn->scene, robot)->name).text);
        }
    }
    return CZ_OK;
}

cz_status cz_cues_check(const cz_cues *cues, const cz_cue_turn *turn, double clearance, cz_verdicts **verdict,
                        cz_error *error)
{
    CZ_TRY(turn->world ? CZ_OK : cz_fail(error, CZ_ERROR_INVALID, "cz_playback_check needs a world"));
    CZ_TRY(refuse_link_lines(cues, turn, error));
    cz_check_def def;
    cz_check_def_init(&def, sizeof def);
    def.count = 1;
    def.clearance = clearance;
    cz_arena arena = {0};
    cz_status status = turn->tick ? check_moving(cues, turn, &def, &arena, verdict, error) : CZ_OK;
    cz_arena_free(&arena);
    if (status != CZ_OK) {
        cz_error_prefix(error, "%s: on the way to tick %" PRIu64 ": ", turn->file, turn->tick);
    }
    return status;
}
