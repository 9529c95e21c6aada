#include "client/lib/frames.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "client/lib/checksum.h"
#include "client/lib/defs.h"

enum {
    FILE_VERSION = 1
};

/* A transfer that changes line ends or drops the eighth bit spoils it. */
static const uint8_t magic[8] = {0x89, 'C', 'Z', 'W', '\r', '\n', 0x1a, '\n'};

/* Numbers are little-endian. */
typedef struct file_header {
    uint8_t magic[sizeof magic];
    uint32_t version, inverted_version;
} file_header;

/* It has a checksum of its own, so that a damaged size is not taken for a file that was cut off. */
typedef struct frame_head {
    uint64_t size, tick, digest, body_checksum;
    uint32_t kind, checksum;
} frame_head;

static uint32_t checksum_of(const frame_head *head)
{
    return htole32((uint32_t)cz_checksum(head, offsetof(frame_head, checksum), 0));
}

static void put(cz_bytes *bytes, const void *more, size_t size)
{
    if (size) {
        memcpy(bytes->all.items + bytes->all.count, more, size);
        bytes->all.count += size;
    }
}

bool cz_frames_append(cz_bytes *bytes, cz_file_frame frame)
{
    file_header header = {.version = htole32(FILE_VERSION), .inverted_version = ~htole32(FILE_VERSION)};
    memcpy(header.magic, magic, sizeof magic);
    frame_head head = {.size = htole64(frame.size),
                       .tick = htole64(frame.tick),
                       .digest = htole64(frame.digest),
                       .body_checksum = htole64(cz_checksum(frame.bytes, frame.size, 0)),
                       .kind = htole32(frame.kind)};
    head.checksum = checksum_of(&head);
    if (!cz_array_reserve(&bytes->all, bytes->all.count + sizeof header + sizeof head + frame.size)) {
        return false;
    }
    put(bytes, &header, frame.kind == CZ_FRAME_EXPORT || frame.kind == CZ_FRAME_START ? sizeof header : 0);
    put(bytes, &head, sizeof head);
    put(bytes, frame.bytes, frame.size);
    return true;
}

static cz_file_frame frame_at(const uint8_t *at)
{
    frame_head head;
    memcpy(&head, at, sizeof head);
    return (cz_file_frame){(cz_frame_kind)le32toh(head.kind), le64toh(head.tick), le64toh(head.digest),
                           at + sizeof head, le64toh(head.size)};
}

cz_file_frame cz_frames_first(const void *bytes)
{
    return frame_at((const uint8_t *)bytes + sizeof(file_header));
}

cz_file_frame cz_frames_after(cz_file_frame frame)
{
    return frame_at(frame.bytes + frame.size);
}

typedef struct reader {
    const uint8_t *bytes;
    size_t size, offset;
    size_t written; /* a power cut can leave zeros in place of a file's end; this is where they start */
} reader;

static cz_status fail_damaged(const reader *from, const char *what, cz_error *error)
{
    return cz_fail(error, CZ_ERROR_INVALID, "it is damaged: the part from byte %zu %s", from->offset, what);
}

static cz_status read_header(reader *from, cz_error *error)
{
    file_header header;
    if (from->size == 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "it is empty");
    }
    if (memcmp(from->bytes, magic, CZ_MIN(from->size, sizeof magic)) != 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "it is not a Collizone export or recording");
    }
    if (from->size < sizeof header) {
        return cz_fail(error, CZ_ERROR_INVALID, "it is cut off, after %zu bytes", from->size);
    }
    memcpy(&header, from->bytes, sizeof header);
    if (header.version != ~header.inverted_version || header.version == 0) {
        return fail_damaged(from, "has no sound version", error);
    }
    if (le32toh(header.version) > FILE_VERSION) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                       "it is from a newer version of Collizone: its format version is %" PRIu32
                       ", and this program reads version %d",
                       le32toh(header.version), FILE_VERSION);
    }
    from->offset = sizeof header;
    return CZ_OK;
}

/* Leaves the frame's bytes NULL if the file is cut off in it. */
static cz_status read_frame(const reader *from, cz_file_frame *frame, cz_error *error)
{
    frame_head head;
    size_t left = from->size - from->offset;
    *frame = (cz_file_frame){0};
    if (left < sizeof head) {
        return CZ_OK;
    }
    memcpy(&head, from->bytes + from->offset, sizeof head);
    cz_file_frame found = frame_at(from->bytes + from->offset);
    bool sound = head.checksum == checksum_of(&head);
    if (sound && found.size > left - sizeof head) {
        return CZ_OK;
    }
    if (!sound || le64toh(head.body_checksum) != cz_checksum(found.bytes, found.size, 0)) {
        size_t end = from->offset + sizeof head + (sound ? found.size : 0);
        return from->written < end && from->size - from->written >= sizeof head
                   ? CZ_OK
                   : fail_damaged(from, "has a wrong checksum", error);
    }
    if (le32toh(head.kind) > CZ_FRAME_END) {
        return cz_fail(
            error, CZ_ERROR_UNSUPPORTED,
            "it is from a newer version of Collizone: the part from byte %zu is of an unknown kind",
            from->offset);
    }
    *frame = found;
    return CZ_OK;
}

static cz_status read_ticks(reader *from, cz_export_info *info, cz_error *error)
{
    for (cz_file_frame frame = {0}; frame.kind != CZ_FRAME_END;) {
        CZ_TRY(read_frame(from, &frame, error));
        if (!frame.bytes) {
            info->cut_off = true;
            return CZ_OK;
        }
        if (frame.kind < CZ_FRAME_TICK || frame.tick != info->tick + info->ticks) {
            return fail_damaged(from, "is out of order", error);
        }
        info->ticks += frame.kind != CZ_FRAME_END;
        from->offset += sizeof(frame_head) + frame.size;
    }
    return CZ_OK;
}

static cz_status read_all(reader *from, cz_export_info *info, cz_error *error)
{
    cz_file_frame first;
    CZ_TRY(read_header(from, error));
    CZ_TRY(read_frame(from, &first, error));
    if (!first.bytes) {
        return cz_fail(error, CZ_ERROR_INVALID, "it is cut off, after %zu bytes", from->written);
    }
    if (first.kind != CZ_FRAME_EXPORT && first.kind != CZ_FRAME_START) {
        return fail_damaged(from, "is out of order", error);
    }
    from->offset += sizeof(frame_head) + first.size;
    info->tick = first.tick;
    info->recording = first.kind == CZ_FRAME_START;
    CZ_TRY(info->recording ? read_ticks(from, info, error) : CZ_OK);
    return info->cut_off || from->offset == from->size ? CZ_OK : fail_damaged(from, "is past its end", error);
}

void cz_export_info_init(cz_export_info *info, size_t size)
{
    cz_def_init(info, size, &(cz_export_info){0}, sizeof *info);
}

cz_status cz_export_inspect(const void *bytes, size_t size, cz_export_info *info, cz_error *error)
{
    CZ_TRY(cz_checksum_need_for_files(error));
    CZ_TRY(cz_need_argument(bytes || size == 0, "the array of bytes", error));
    reader from = {.bytes = bytes, .size = size, .written = size};
    while (from.written && from.bytes[from.written - 1] == 0) {
        from.written--;
    }
    cz_export_info found = {0};
    CZ_TRY(read_all(&from, &found, error));
    if (info) {
        cz_def_init(info, info->struct_size, &found, sizeof found);
    }
    return CZ_OK;
}

#define DIGEST(table, column)                                                                                \
    (digest = cz_checksum((table)->column, (table)->n_##column * sizeof *(table)->column, digest))

uint64_t cz_report_digest(const cz_pb_report *report)
{
    static const cz_pb_loads no_loads = COLLIZONE__V1__LOADS__INIT;
    const cz_pb_contacts *contacts = report->contacts;
    const cz_pb_loads *loads = report->loads ? report->loads : &no_loads;
    uint64_t digest = report->tick;
    DIGEST(contacts, a);
    DIGEST(contacts, b);
    DIGEST(contacts, events);
    DIGEST(contacts, distances);
    DIGEST(contacts, normals);
    DIGEST(contacts, flags);
    DIGEST(contacts, points);
    DIGEST(contacts, forces);
    if (contacts->n_features || contacts->n_ages) {
        DIGEST(contacts, point_normals);
        DIGEST(contacts, features);
        DIGEST(contacts, ages);
    }
    const cz_pb_bumps *bumps = report->bumps;
    if (bumps) {
        DIGEST(bumps, ids);
        DIGEST(bumps, features);
        DIGEST(bumps, walls);
        DIGEST(bumps, times);
        DIGEST(bumps, points);
    }
    DIGEST(loads, ids);
    DIGEST(loads, forces);
    DIGEST(loads, torques);
    return digest;
}

const void *cz_bytes_data(const cz_bytes *bytes)
{
    return bytes->all.items ? bytes->all.items : (const void *)"";
}

size_t cz_bytes_size(const cz_bytes *bytes)
{
    return bytes->all.count;
}

void cz_bytes_free(cz_bytes *bytes)
{
    if (bytes) {
        cz_array_free(&bytes->all);
        cz_free(bytes);
    }
}
