/* The file of an export or a recording, as it is and with its checksums made right. */
#include "client/lib/frames.h"

#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/target.h"

/* docs/storage.md has the layout. */
enum {
    HEADER_BYTES = 16,
    HEAD_BYTES = 40
};

/* Goes through the frames as an import and a replay do. */
static bool read_file(const uint8_t *bytes, size_t size)
{
    cz_error error;
    cz_export_info info;
    cz_export_info_init(&info, sizeof info);
    if (!cz_fuzz_took(cz_export_inspect(bytes, size, &info, &error), &error)) {
        return false;
    }
    CZ_FUZZ_REQUIRE(info.recording || (info.ticks == 0 && !info.cut_off));
    cz_file_frame frame = cz_frames_first(bytes);
    for (uint64_t played = 0; played <= info.ticks; played++) {
        frame = played ? cz_frames_after(frame) : frame;
        CZ_FUZZ_REQUIRE(frame.size <= (size_t)(bytes + size - frame.bytes));
        CZ_FUZZ_REQUIRE(!played || frame.tick == info.tick + played - 1);
        cz_message *body = NULL;
        const ProtobufCMessageDescriptor *type = played ? cz_pb_tape_type : cz_pb_archive_type;
        cz_fuzz_took(cz_message_unpack(type, frame.bytes, frame.size, &body, &error), &error);
        cz_message_release(body);
    }
    return true;
}

/* Writes each whole frame again in its place. */
static void mend(uint8_t *bytes, size_t size)
{
    for (size_t at = HEADER_BYTES; at + HEAD_BYTES <= size;) {
        cz_file_frame frame = cz_frames_after((cz_file_frame){.bytes = bytes + at});
        if (frame.size > size - at - HEAD_BYTES) {
            return;
        }
        cz_bytes written = {0};
        CZ_FUZZ_REQUIRE(cz_frames_append(&written, frame));
        memcpy(bytes + at, written.all.items + written.all.count - frame.size - HEAD_BYTES, HEAD_BYTES);
        cz_array_free(&written.all);
        at += HEAD_BYTES + frame.size;
    }
}

bool cz_fuzz_run(const uint8_t *bytes, size_t size)
{
    bool taken = read_file(bytes, size);
    uint8_t *copy = memcpy(malloc(size ? size : 1), bytes, size);
    mend(copy, size);
    read_file(copy, size);
    free(copy);
    return taken;
}
