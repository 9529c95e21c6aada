/* The bytes of exports and recordings: a header, and then frames. docs/storage.md has the layout. */
#ifndef CZ_CLIENT_LIB_FRAMES_H
#define CZ_CLIENT_LIB_FRAMES_H

#include <collizone/export.h>

#include "proto/message.h"

struct cz_bytes {
    CZ_ARRAY(uint8_t) all;
};

/* The numbers are stored. An export is one frame, and a recording is START, one for each tick, and END. */
typedef enum cz_frame_kind {
    CZ_FRAME_EXPORT = 1, /* these two hold an archive */
    CZ_FRAME_START = 2,
    CZ_FRAME_TICK = 3, /* these two hold a Tape */
    CZ_FRAME_MISSED_TICK = 4,
    CZ_FRAME_END = 5
} cz_frame_kind;

typedef struct cz_file_frame {
    cz_frame_kind kind;
    uint64_t tick;
    uint64_t digest; /* of a TICK's report */
    const uint8_t *bytes;
    size_t size;
} cz_file_frame;

/* With the header, if it is a first frame. False when memory has run out. */
bool cz_frames_append(cz_bytes *bytes, cz_file_frame frame);

/* These two are for bytes that cz_export_inspect has accepted, and for as many ticks as it counted. */
cz_file_frame cz_frames_first(const void *bytes);
cz_file_frame cz_frames_after(cz_file_frame frame);

/* Of a report's tick, contacts and loads. It is stored, so it must never change. */
uint64_t cz_report_digest(const cz_pb_report *report);

#endif
