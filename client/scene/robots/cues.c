#include "client/scene/robots/cues.h"

#include "client/scene/keyframes.h"
#include "proto/search.h"

bool cz_cues_open(cz_cues *cues, const cz_scene *scene)
{
    cues->puppets = cz_allocate(scene->cast.robots.count, sizeof *cues->puppets);
    cues->puppet_count = cues->puppets ? scene->cast.robots.count : 0;
    cues->parents = cz_arena_take(&cues->arena, scene->bodies.count, sizeof *cues->parents);
    if (!cues->puppets || !cues->parents) {
        return false;
    }
    memset(cues->parents, UINT8_MAX, scene->bodies.count * sizeof *cues->parents);
    for (size_t i = 0; i < scene->cast.holds.count; i++) {
        const cz_hold *hold = &scene->cast.holds.items[i];
        cues->parents[hold->body] = hold->robot == CZ_NONE ? hold->parent : hold->body;
    }
    return true;
}

static cz_status check_keys(cz_source source)
{
    const cz_file_motion_line *line = source.part;
    const ProtobufCMessageDescriptor *type = line->base.descriptor;
    static const char own_keys[][sizeof "joints"] = {"tick", "robot", "joints", "time"};
    if (!line->robot || !cz_text_has(line, "joints")) {
        return cz_source_fail(source, NULL,
                              "a robot's line needs both \"robot\" and \"joints\", as in "
                              "{\"tick\": 0, \"robot\": \"arm\", \"joints\": {\"elbow\": 0.5}}");
    }
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields;
         field++) {
        bool own = false;
        for (size_t i = 0; i < CZ_COUNT_OF(own_keys); i++) {
            own |= strcmp(own_keys[i], field->name) == 0;
        }
        if (!own && cz_text_has(line, field->name)) {
            return cz_source_fail(source, NULL,
                                  "\"%s\" is for a body's line; a robot moves only by its joints, which with "
                                  "\"mount: planar\" or \"floating\" include those of its base",
                                  field->name);
        }
    }
    return CZ_OK;
}

static cz_status refuse_both_ways(cz_source source, const cz_robot_def *robot, uint64_t other_line)
{
    return cz_source_fail(source, NULL,
                          "this line and line %" PRIu64 " move the robot %s by its joints and by a link; "
                          "choose one way",
                          other_line, cz_text_quote(robot->name).text);
}

cz_status cz_cues_take_robot(cz_cues *cues, const cz_scene *scene, cz_source source)
{
    cz_error *error = source.error;
    const cz_file_motion_line *line = source.part;
    CZ_TRY(check_keys(source));
    uint32_t index = cz_text_index_get(&scene->cast.robot_of_name, line->robot, strlen(line->robot));
    if (index == CZ_NONE) {
        return cz_source_fail(
            source, NULL, "unknown robot %s: the scene has none of that name under \"robots\"%s",
            cz_text_quote(line->robot).text, cz_scene_suggest(&scene->cast.robot_of_name, line->robot).text);
    }
    const cz_robot_def *robot = cz_scene_robot(scene, index);
    cz_puppet *puppet = &cues->puppets[index];
    CZ_TRY(puppet->link_line ? refuse_both_ways(source, robot, puppet->link_line) : CZ_OK);
    if (puppet->ticks.count && puppet->ticks.items[puppet->ticks.count - 1] == line->tick) {
        return cz_source_fail(source, NULL,
                              "repeated line: line %" PRIu64 " already moves this robot on tick %" PRIu64,
                              puppet->last_line, line->tick);
    }
    size_t width = cz_model_joint_count(robot->model);
    CZ_NEED(cz_array_reserve(&puppet->values, puppet->values.count + width + 1));
    double *values = puppet->values.items + puppet->values.count;
    memcpy(values, puppet->ticks.count ? values - width : robot->values, width * sizeof *values);
    CZ_TRY(cz_cast_read_joints(source, robot, line->joints, line->n_joints, values));
    CZ_NEED(cz_array_push(&puppet->ticks, line->tick));
    puppet->values.count += width;
    puppet->last_line = cz_text_line_of(line, NULL);
    return CZ_OK;
}

static cz_status take_link_line(cz_cues *cues, const cz_scene *scene, cz_source source,
                                const cz_keyframe *frame)
{
    uint32_t link = 0;
    const cz_scene_robot_info *robot = cz_cast_robot_of(scene, frame->body, &link);
    if (!robot) {
        return CZ_OK;
    }
    cz_puppet *puppet = &cues->puppets[robot - scene->cast.robots.items];
    puppet->link_line = puppet->link_line ? puppet->link_line : frame->line;
    return puppet->ticks.count ? refuse_both_ways(source, &robot->def, puppet->last_line) : CZ_OK;
}

static cz_status pick_up(cz_cues *cues, cz_source source, cz_keyframe *frame, cz_hold *hold)
{
    uint32_t above = hold->parent;
    for (size_t depth = 1; above != CZ_NONE; depth++) {
        if (above == hold->body || depth > CZ_MAX_ATTACHED_DEPTH) {
            return cz_source_fail(
                source, NULL,
                "the body's parents would make a loop, or a chain of over %d; put one down first",
                CZ_MAX_ATTACHED_DEPTH);
        }
        above = cues->parents[above] == above ? CZ_NONE : cues->parents[above];
    }
    cues->parents[hold->body] = hold->robot == CZ_NONE ? hold->parent : hold->body;
    hold->has_pose = frame->fields & CZ_KEY_POSE;
    hold->pose = frame->state.pose;
    frame->fields = 0;
    return CZ_OK;
}

cz_status cz_cues_take_body(cz_cues *cues, const cz_scene *scene, cz_source source, cz_keyframe *frame,
                            bool pushes)
{
    cz_error *error = source.error;
    const cz_file_motion_line *line = source.part;
    CZ_TRY(take_link_line(cues, scene, source, frame));
    bool was_held = cues->parents[frame->body] != CZ_NONE;
    if (line->parent) {
        cz_hold hold = {.body = frame->body, .tick = frame->tick, .line = frame->line};
        CZ_TRY(cz_hold_read(scene, source, line->parent, &cues->arena, &hold));
        cues->parents[frame->body] = CZ_NONE;
        CZ_TRY(cz_hold_has_parent(&hold) ? pick_up(cues, source, frame, &hold) : CZ_OK);
        CZ_NEED(!(was_held || cz_hold_has_parent(&hold)) || cz_array_push(&cues->holds, hold));
    }
    bool held = cues->parents[frame->body] != CZ_NONE;
    if (held &&
        (pushes || line->has_motion || (line->parent && (line->n_velocity || line->n_angular_velocity)))) {
        return cz_source_fail(source, NULL,
                              "the body moves with its parent; put it down first, with \"parent\": null");
    }
    frame->fields &= held ? ~(uint32_t)CZ_KEY_VELOCITIES : UINT32_MAX;
    frame->fields |= (held || was_held ? CZ_KEY_HELD : 0) | (was_held && !held ? CZ_KEY_DROP : 0);
    return CZ_OK;
}

bool cz_cues_have_link(const cz_cues *cues, const cz_scene *scene, uint32_t body)
{
    uint32_t link = 0;
    const cz_scene_robot_info *robot = cz_cast_robot_of(scene, body, &link);
    return robot && cues->puppets[robot - scene->cast.robots.items].ticks.count;
}

void cz_cues_free(cz_cues *cues)
{
    for (size_t i = 0; i < cues->puppet_count; i++) {
        cz_array_free(&cues->puppets[i].ticks);
        cz_array_free(&cues->puppets[i].values);
    }
    cz_free(cues->puppets);
    cz_array_free(&cues->holds);
    cz_arena_free(&cues->arena);
}
