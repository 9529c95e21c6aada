#include "client/scene/keyframes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/text/input.h"

typedef struct sighting {
    uint64_t tick, line; /* line 0: none yet */
} sighting;

typedef struct reader {
    const cz_scene *scene;
    cz_text_input input;
    const char *folder;
    FILE *spool;
    size_t count;
    sighting latest;
    sighting *of_body;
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
    if (def->motion == CZ_MOTION_STATIC) {
        return cz_source_fail(source, NULL, "body %" PRIu64 "%s%s is static; only kinematic bodies move",
                              def->id, def->name ? " " : "", def->name ? cz_text_quote(def->name).text : "");
    }
    return CZ_OK;
}

static cz_status check_order(reader *r, cz_source source, const cz_keyframe *frame)
{
    if (frame->tick >= CZ_ID_MAX) {
        return cz_source_fail(source, NULL, "the tick is too large; expected one below 2^53 - 1");
    }
    if (frame->tick < r->latest.tick) {
        return cz_source_fail(source, NULL, "tick %" PRIu64 " follows tick %" PRIu64 "; expected tick order",
                              frame->tick, r->latest.tick);
    }
    sighting *last = r->of_body + frame->body;
    if (last->line && last->tick == frame->tick) {
        return cz_source_fail(source, NULL,
                              "repeated line: line %" PRIu64 " already moves this body on tick %" PRIu64,
                              last->line, frame->tick);
    }
    r->latest = *last = (sighting){frame->tick, frame->line};
    return CZ_OK;
}

static cz_status take(reader *r, const cz_file_motion_line *line, cz_error *error)
{
    cz_source source = {r->input.file, line, error};
    cz_keyframe frame = {.tick = line->tick, .line = r->input.lines, .state.pose.orientation[3] = 1};
    CZ_TRY(find_body(r->scene, source, line, &frame.body));
    CZ_TRY(check_order(r, source, &frame));
    CZ_TRY(CZ_SOURCE_POSE(source, line, &frame.state.pose));
    CZ_TRY(CZ_SOURCE_VECTOR(source, line, velocity, frame.state.velocity));
    CZ_TRY(CZ_SOURCE_VECTOR(source, line, angular_velocity, frame.state.angular_velocity));
    frame.fields = (line->n_position ? CZ_KEY_POSITION : 0) | (line->n_orientation ? CZ_KEY_ORIENTATION : 0) |
                   (line->n_velocity ? CZ_KEY_VELOCITY : 0) |
                   (line->n_angular_velocity ? CZ_KEY_ANGULAR_VELOCITY : 0);
    r->count++;
    return fwrite(&frame, sizeof frame, 1, r->spool) == 1 ? CZ_OK : fail_to_spool(r, error);
}

static cz_status open_spool(reader *r, cz_error *error)
{
    const char *folder = secure_getenv("TMPDIR");
    r->folder = folder && folder[0] ? folder : P_tmpdir;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/collizone-XXXXXX", r->folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        return fail_to_spool(r, error);
    }
    unlink(path);
    r->spool = fdopen(descriptor, "w+");
    if (!r->spool) {
        close(descriptor);
        return cz_fail_memory(error);
    }
    return CZ_OK;
}

static cz_status read_lines(reader *r, cz_keyframes *frames, cz_error *error)
{
    CZ_TRY(open_spool(r, error));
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
    if (fflush(r->spool) != 0) {
        return fail_to_spool(r, error);
    }
    size_t size = r->count * sizeof(cz_keyframe);
    void *items = size ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(r->spool), 0) : NULL;
    if (items == MAP_FAILED) {
        return fail_to_spool(r, error);
    }
    *frames = (cz_keyframes){items, r->count};
    return CZ_OK;
}

cz_status cz_keyframes_read(const cz_scene *scene, const char *path, cz_keyframes *frames, cz_error *error)
{
    reader r = {.scene = scene};
    CZ_TRY(cz_text_input_open(&r.input, path, error));
    r.of_body = cz_allocate(scene->bodies.count, sizeof *r.of_body);
    cz_status status = r.of_body ? read_lines(&r, frames, error) : cz_fail_memory(error);
    if (r.spool) {
        fclose(r.spool);
    }
    cz_free(r.of_body);
    cz_text_input_close(&r.input);
    return status;
}

void cz_keyframes_link(cz_keyframes *frames, const cz_keyframe **first)
{
    for (size_t i = frames->count; i-- > 0;) {
        cz_keyframe *frame = frames->items + i;
        if (frame->fields & CZ_KEY_POSE) {
            frame->next_pose = first[frame->body];
            first[frame->body] = frame;
        }
    }
}

void cz_keyframes_free(cz_keyframes *frames)
{
    if (frames->items) {
        munmap(frames->items, frames->count * sizeof *frames->items);
    }
}
