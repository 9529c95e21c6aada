#include "server/host/spool.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "proto/fields.h"
#include "server/base/scratch.h"

enum {
    /* Making and mapping a file then costs no more than filling it. */
    LEAST_FILE_BYTES = 128 * 1024,
    LEAST_COLUMN_BYTES = 4096
};

typedef struct column {
    const void **values; /* the copy's pointer, which is still to the original's values */
    size_t size, offset;
} column;

typedef struct copying {
    cz_message *copy;
    CZ_ARRAY(column) columns;
    size_t size; /* of the file */
} copying;

typedef struct mapping {
    cz_product as_source;
    void *start;
    size_t size;
} mapping;

static bool copy_bytes(copying *job, const void **values, size_t size)
{
    if (size < LEAST_COLUMN_BYTES) {
        return size == 0 || (*values = cz_arena_copy(&job->copy->arena, *values, size, 1));
    }
    size_t offset = (job->size + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    job->size = offset + size;
    return cz_array_push(&job->columns, (column){values, size, offset});
}

static bool copy_part(copying *job, ProtobufCMessage **part);

/* Replaces what a text, bytes or a part points to. */
static bool copy_value(copying *job, const ProtobufCFieldDescriptor *field, void *value)
{
    if (field->type == PROTOBUF_C_TYPE_BYTES) {
        ProtobufCBinaryData *bytes = value;
        return copy_bytes(job, (const void **)&bytes->data, bytes->len);
    }
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        return !*(void **)value || copy_part(job, value);
    }
    char **text = value;
    return !*text || *text == field->default_value || (*text = cz_arena_copy_text(&job->copy->arena, *text));
}

static bool copy_field(copying *job, const ProtobufCFieldDescriptor *field, char *part)
{
    void *member = part + field->offset;
    const void *quantifier = part + field->quantifier_offset;
    bool points = cz_wire_type_of(field->type) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
        bool absent =
            field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF && *(const uint32_t *)quantifier != field->id;
        return !points || absent || copy_value(job, field, member);
    }
    size_t count = *(const size_t *)quantifier;
    size_t width = cz_width_of(field->type);
    if (!points || count == 0) {
        return copy_bytes(job, member, count * width);
    }
    char *values = *(char **)member = cz_arena_copy(&job->copy->arena, *(char **)member, count, width);
    bool copied = values;
    for (size_t i = 0; copied && i < count; i++) {
        copied = copy_value(job, field, values + i * width);
    }
    return copied;
}

/* The schema has no recursive types, so this nests only as deep as it does. */
static bool copy_part(copying *job, ProtobufCMessage **part)
{
    const ProtobufCMessageDescriptor *type = (*part)->descriptor;
    ProtobufCMessage *copy = *part = cz_arena_copy(&job->copy->arena, *part, 1, type->sizeof_message);
    bool copied = copy;
    if (copied) {
        *copy = (ProtobufCMessage){.descriptor = type}; /* nothing reads the unknown fields */
    }
    for (size_t i = 0; copied && i < type->n_fields; i++) {
        copied = copy_field(job, &type->fields[i], (char *)copy);
    }
    return copied;
}

static void unmap(cz_product *source)
{
    const mapping *mapped = (const mapping *)source;
    munmap(mapped->start, mapped->size);
}

/* Written and not filled through the mapping, where a full disk would be a signal. */
static bool write_columns(const copying *job, FILE *file)
{
    bool written = setvbuf(file, NULL, _IONBF, 0) == 0;
    for (size_t i = 0; written && i < job->columns.count; i++) {
        const column *each = &job->columns.items[i];
        written = fseeko(file, (off_t)each->offset, SEEK_SET) == 0 &&
                  fwrite(*each->values, each->size, 1, file) == 1;
    }
    return written;
}

static cz_status move_columns(const copying *job, cz_error *error)
{
    mapping *mapped = cz_arena_take(&job->copy->arena, 1, sizeof *mapped);
    CZ_NEED(mapped);
    const char *folder = NULL;
    FILE *file = cz_scratch_open(&folder);
    char *start = file && write_columns(job, file)
                      ? mmap(NULL, job->size, PROT_READ, MAP_SHARED, fileno(file), 0)
                      : MAP_FAILED;
    int cause = errno;
    if (file) {
        fclose(file);
    }
    if (start == MAP_FAILED) {
        return cz_fail(error, CZ_ERROR_IO, "cannot write a temporary file in %s: %s", folder,
                       strerror(cause));
    }
    *mapped = (mapping){{unmap}, start, job->size};
    job->copy->source = &mapped->as_source;
    job->copy->arena.total += job->size; /* for those who limit what they keep */
    for (size_t i = 0; i < job->columns.count; i++) {
        *job->columns.items[i].values = start + job->columns.items[i].offset;
    }
    return CZ_OK;
}

cz_status cz_spool(const cz_message *message, cz_message **copy, cz_error *error)
{
    *copy = NULL;
    if (message->arena.total < LEAST_FILE_BYTES || (message->source && message->source->destroy == unmap)) {
        return CZ_OK;
    }
    copying job = {.copy = cz_message_create(cz_pb_nothing_type)};
    CZ_NEED(job.copy);
    job.copy->root = message->root;
    cz_status status = copy_part(&job, &job.copy->root) ? CZ_OK : cz_fail_memory(error);
    if (status == CZ_OK && job.size >= LEAST_FILE_BYTES && (status = move_columns(&job, error)) == CZ_OK) {
        *copy = cz_message_retain(job.copy);
    }
    cz_message_release(job.copy);
    cz_array_free(&job.columns);
    return status;
}
