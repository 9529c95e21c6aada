#include "client/load/spool.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/error.h"
#include "server/base/scratch.h"

enum {
    COLUMNS = 7
};

typedef struct layout {
    const void *items[COLUMNS];
    size_t bytes[COLUMNS];
} layout;

/* The columns of 32-bit numbers come last, so that all are aligned when they lie end to end. */
static layout layout_of(const cz_load_answer *answer)
{
    bool report = answer->head.kind == CZ_LOAD_REPORT;
    size_t rows = answer->head.rows;
    return (layout){
        {answer->a, answer->b, answer->distances, answer->normals, answer->points, answer->starts,
         answer->events},
        {report ? rows * sizeof(cz_id) : 0, rows * sizeof(cz_id), rows * sizeof(double),
         rows * sizeof(double[3]),
         answer->head.point_count * (report ? sizeof(cz_contact_point) : sizeof(double[3])),
         answer->head.start_count * sizeof(uint32_t), report ? rows * sizeof(uint32_t) : 0},
    };
}

cz_load_answer cz_load_answer_of_report(const cz_report *report)
{
    size_t rows = cz_report_count(report);
    const uint32_t *starts = cz_report_point_starts(report);
    return (cz_load_answer){
        {cz_report_tick(report), 0, CZ_LOAD_REPORT, rows, rows ? rows + 1 : 0, rows ? starts[rows] : 0},
        cz_report_a(report),
        cz_report_b(report),
        cz_report_distances(report),
        cz_report_normals(report),
        cz_report_points(report),
        starts,
        cz_report_events(report)};
}

cz_load_answer cz_load_answer_of_hits(const cz_hits *hits, uint64_t client, cz_load_search_kind kind)
{
    size_t rows = cz_hits_count(hits);
    return (cz_load_answer){{cz_hits_tick(hits), client, kind, rows, cz_hits_question_count(hits) + 1, rows},
                            .b = cz_hits_bodies(hits),
                            .distances = cz_hits_distances(hits),
                            .normals = cz_hits_normals(hits),
                            .points = cz_hits_points(hits),
                            .starts = cz_hits_starts(hits)};
}

uint64_t cz_load_answer_digest(const cz_load_answer *answer)
{
    layout columns = layout_of(answer);
    uint64_t digest = answer->head.tick;
    for (size_t i = 0; i < COLUMNS; i++) {
        digest = XXH3_64bits_withSeed(columns.items[i], columns.bytes[i], digest);
    }
    return digest ? digest : 1;
}

static cz_status fail(const cz_load_spool *spool, cz_error *error)
{
    return cz_fail(error, CZ_ERROR_IO,
                   "cannot keep the answers to verify in %s: %s; TMPDIR chooses another folder",
                   spool->folder, strerror(errno));
}

cz_status cz_load_spool_open(cz_load_spool *spool, cz_error *error)
{
    *spool = (cz_load_spool){0};
    spool->file = cz_scratch_open(&spool->folder);
    return spool->file ? CZ_OK : errno == ENOMEM ? cz_fail_memory(error) : fail(spool, error);
}

void cz_load_spool_close(cz_load_spool *spool)
{
    if (spool->file) {
        fclose(spool->file);
    }
    spool->file = NULL;
    cz_array_free(&spool->buffer);
}

cz_status cz_load_spool_write(cz_load_spool *spool, const cz_load_answer *answer, cz_error *error)
{
    layout columns = layout_of(answer);
    flockfile(spool->file);
    bool written = fwrite(&answer->head, sizeof answer->head, 1, spool->file) == 1;
    for (size_t i = 0; i < COLUMNS && written; i++) {
        written = columns.bytes[i] == 0 || fwrite(columns.items[i], columns.bytes[i], 1, spool->file) == 1;
    }
    funlockfile(spool->file);
    return written ? CZ_OK : fail(spool, error);
}

cz_status cz_load_spool_rewind(cz_load_spool *spool, cz_error *error)
{
    return fseek(spool->file, 0, SEEK_SET) == 0 ? CZ_OK : fail(spool, error);
}

cz_status cz_load_spool_read(cz_load_spool *spool, cz_load_answer *answer, cz_error *error)
{
    *answer = (cz_load_answer){0};
    if (fread(&answer->head, sizeof answer->head, 1, spool->file) != 1) {
        return ferror(spool->file) ? fail(spool, error) : CZ_ERROR_NOT_FOUND;
    }
    layout columns = layout_of(answer);
    size_t offsets[COLUMNS + 1] = {0};
    for (size_t i = 0; i < COLUMNS; i++) {
        offsets[i + 1] = offsets[i] + columns.bytes[i];
    }
    CZ_NEED(cz_array_reserve(&spool->buffer, offsets[COLUMNS] / sizeof(uint64_t) + 1));
    if (fread(spool->buffer.items, 1, offsets[COLUMNS], spool->file) != offsets[COLUMNS]) {
        return fail(spool, error);
    }
    for (size_t i = 0; i < COLUMNS; i++) {
        columns.items[i] = (const char *)spool->buffer.items + offsets[i];
    }
    const void **items = columns.items;
    *answer =
        (cz_load_answer){answer->head, items[0], items[1], items[2], items[3], items[4], items[5], items[6]};
    return CZ_OK;
}
