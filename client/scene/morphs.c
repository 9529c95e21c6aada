#include "client/scene/morphs.h"

/* An edit is sent once it has this many, so that a scene of many meshes stays within any service's limits. */
enum {
    VALUES_AN_EDIT = 3 * 16384
};

bool cz_morphs_interpolate(cz_morphs *morphs, const cz_scene *scene, cz_keyframes *keyframes)
{
    morphs->interpolates = true;
    if (keyframes->value_count == 0) {
        return true;
    }
    const cz_keyframe **first = cz_allocate(scene->bodies.count, sizeof *first);
    for (size_t i = first ? keyframes->count : 0; i-- > 0;) {
        cz_keyframe *frame = keyframes->items + i;
        if (frame->fields & CZ_KEY_VERTICES) {
            frame->next_vertices = first[frame->body];
            first[frame->body] = frame;
        }
    }
    bool listed = first;
    for (uint32_t body = 0; listed && body < scene->bodies.count; body++) {
        listed = !first[body] ||
                 cz_array_push(&morphs->gliding,
                               (cz_morph){cz_scene_shape_of(scene, body)->vertices, 0, first[body]});
    }
    cz_free(first);
    return listed;
}

static cz_status flush(cz_morphs *morphs, const cz_morph_turn *turn, cz_error *error)
{
    cz_deform_def def;
    cz_deform_def_init(&def, sizeof def);
    def.count = morphs->ids.count;
    def.ids = morphs->ids.items;
    def.vertex_counts = morphs->counts.items;
    def.vertices = morphs->values.items;
    morphs->ids.count = morphs->lines.count = morphs->counts.count = morphs->values.count = 0;
    cz_status status = def.count ? cz_bodies_deform(turn->world, &def, error) : CZ_OK;
    if (status != CZ_OK && error && error->index >= 0 && (size_t)error->index < def.count) {
        cz_text_blame(status, turn->file, morphs->lines.items[error->index], error);
    }
    return status;
}

/* Adds a body to the next edit, as far along its way as the tick has come. */
static cz_status add(cz_morphs *morphs, const cz_morph_turn *turn, const cz_morph *way, cz_error *error)
{
    const cz_keyframe *goal = way->goal;
    size_t count = cz_scene_shape_of(turn->scene, goal->body)->vertex_count;
    cz_id id = turn->ids ? turn->ids[goal->body] : turn->scene->bodies.items[goal->body].id;
    CZ_NEED(cz_array_push(&morphs->ids, id) && cz_array_push(&morphs->lines, goal->line) &&
            cz_array_push(&morphs->counts, count) &&
            cz_array_reserve(&morphs->values, morphs->values.count + 3 * count));
    const double *end = turn->keyframes->values + goal->first_value;
    double *values = morphs->values.items + morphs->values.count;
    morphs->values.count += 3 * count;
    if (!way->start || turn->tick >= goal->tick) {
        memcpy(values, end, 3 * count * sizeof *values);
    } else {
        double fraction = (double)(turn->tick - way->start_tick) / (double)(goal->tick - way->start_tick);
        for (size_t i = 0; i < 3 * count; i++) {
            values[i] = way->start[i] + (end[i] - way->start[i]) * fraction;
        }
    }
    return morphs->values.count >= VALUES_AN_EDIT ? flush(morphs, turn, error) : CZ_OK;
}

cz_status cz_morphs_send(cz_morphs *morphs, const cz_morph_turn *turn, cz_error *error)
{
    for (size_t i = 0; !morphs->interpolates && i < turn->count; i++) {
        const cz_keyframe *frame = turn->frames + i;
        CZ_TRY(frame->fields & CZ_KEY_VERTICES ? add(morphs, turn, &(cz_morph){.goal = frame}, error)
                                               : CZ_OK);
    }
    for (size_t i = 0; i < morphs->gliding.count; i++) {
        cz_morph *way = &morphs->gliding.items[i];
        const cz_keyframe *goal = way->goal;
        CZ_TRY(goal ? add(morphs, turn, way, error) : CZ_OK);
        if (goal && turn->tick >= goal->tick) {
            *way = (cz_morph){turn->keyframes->values + goal->first_value, goal->tick, goal->next_vertices};
        }
    }
    return flush(morphs, turn, error);
}

void cz_morphs_free(cz_morphs *morphs)
{
    cz_array_free(&morphs->gliding);
    cz_array_free(&morphs->ids);
    cz_array_free(&morphs->lines);
    cz_array_free(&morphs->counts);
    cz_array_free(&morphs->values);
}
