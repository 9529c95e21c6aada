/* Pins into a world, and notices out of it. */
#include "client/lib/thin.h"

#include "client/lib/world.h"
#include "proto/shape.h"

void cz_fabric_def_init(cz_fabric_def *def, size_t size)
{
    cz_fabric_def usual = cz_fabric_to_def(NULL);
    cz_def_init(def, size, &usual, sizeof usual);
}

void cz_pin_def_init(cz_pin_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_pin_def){0}, sizeof *def);
}

cz_status cz_write_pins(cz_message *request, const cz_pin_def *given, cz_pb_edit *edit, cz_error *error)
{
    cz_pin_def def;
    cz_pin_def_init(&def, sizeof def);
    CZ_TRY(cz_need_argument(given, "the pins' definition", error));
    CZ_TRY(cz_def_read(&def, given, 0, 0, error));
    CZ_TRY(cz_check_batch(def.ids, def.count, error));
    CZ_TRY(cz_need_argument(def.vertices || def.count == 0, "the array of vertices", error));
    cz_pb_pins *table = edit->pin = CZ_PART(request, pins);
    CZ_NEED(table && CZ_COPY(request, table, ids, def.ids, def.count) &&
            CZ_COPY(request, table, vertices, def.vertices, def.count));
    if (edit->action_case == CZ_EDIT(UNPIN)) {
        return CZ_OK;
    }
    edit->has_fleeting = edit->fleeting = def.driven;
    CZ_NEED(
        (!def.anchors || CZ_COPY(request, table, anchors, def.anchors, def.count)) &&
        (!def.points || CZ_COPY(request, table, points, def.points, 3 * def.count)) &&
        (!def.anchor_vertices || CZ_COPY(request, table, anchor_vertices, def.anchor_vertices, def.count)));
    return CZ_OK;
}

static const cz_pb_notices *notices_of(const cz_report *report)
{
    static const cz_pb_notices none = COLLIZONE__V1__NOTICES__INIT;
    const cz_pb_reply *reply = ((const cz_message *)report)->reply;
    return reply->body_case == CZ_REPLY(REPORT) && reply->report->notices ? reply->report->notices : &none;
}

size_t cz_report_notice_count(const cz_report *report)
{
    return notices_of(report)->n_ids;
}

const cz_id *cz_report_notice_ids(const cz_report *report)
{
    return notices_of(report)->ids;
}

const uint32_t *cz_report_notice_flags(const cz_report *report)
{
    return notices_of(report)->flags;
}

const uint32_t *cz_report_notice_vertices(const cz_report *report)
{
    return notices_of(report)->vertices;
}

const cz_id *cz_report_notice_others(const cz_report *report)
{
    return notices_of(report)->others;
}
