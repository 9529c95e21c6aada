/* Mobiles and carvings into a world, and bumps out of it. */
#include "client/lib/cavity.h"

#include "client/lib/world.h"
#include "proto/cavities.h"

void cz_cells_def_init(cz_cells_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_cells_def){0}, sizeof *def);
}

void cz_mobile_def_init(cz_mobile_def *def, size_t size)
{
    static const cz_pb_mobile usual = COLLIZONE__V1__MOBILE__INIT;
    cz_mobile_def defaults = {.model = (cz_mobile_model)usual.model,
                              .tracking = (cz_tracking)usual.tracking,
                              .culling = (cz_culling)usual.culling,
                              .reaction = (cz_reaction)usual.reaction,
                              .stiffness = usual.stiffness,
                              .bending = usual.bending,
                              .damping = usual.damping};
    cz_def_init(def, size, &defaults, sizeof defaults);
}

void cz_carving_def_init(cz_carving_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_carving_def){0}, sizeof *def);
}

cz_status cz_write_enclosure(cz_message *request, const cz_enclosing *given, cz_pb_edit *edit,
                             cz_error *error)
{
    cz_mobile_def def;
    cz_mobile_def_init(&def, sizeof def);
    CZ_TRY(cz_need_argument(given->def, "the mobiles' definition", error));
    CZ_TRY(cz_def_read(&def, given->def, 0, 0, error));
    CZ_TRY(cz_check_batch(given->ids, given->count, error));
    cz_pb_enclosure *enclosure = edit->enclose = CZ_PART(request, enclosure);
    const cz_mobile_def *kept = cz_arena_copy(&request->arena, &def, 1, sizeof def);
    CZ_NEED(enclosure && kept && (enclosure->mobile = CZ_PART(request, mobile)) &&
            CZ_COPY(request, enclosure, ids, given->ids, given->count));
    *enclosure->mobile = cz_mobile_view(kept);
    edit->has_fleeting = edit->fleeting = def.driven;
    CZ_SET(enclosure, cavity, def.cavity);
    return CZ_OK;
}

cz_status cz_write_carving(cz_message *request, const cz_carving_def *given, cz_pb_edit *edit,
                           cz_error *error)
{
    cz_carving_def def;
    cz_carving_def_init(&def, sizeof def);
    CZ_TRY(cz_need_argument(given, "the carving's definition", error));
    CZ_TRY(cz_def_read(&def, given, 0, 0, error));
    CZ_TRY(cz_check_batch(def.cells, def.cell_count, error));
    CZ_TRY(cz_check_batch(def.vertices, def.vertex_count, error));
    cz_pb_carving *carving = edit->carve = CZ_PART(request, carving);
    CZ_NEED(carving && CZ_COPY(request, carving, cells, def.cells, def.cell_count) &&
            CZ_COPY(request, carving, vertices, def.vertices, def.vertex_count));
    edit->has_fleeting = edit->fleeting = def.driven;
    CZ_SET(carving, cavity, def.cavity);
    CZ_SET(carving, kind, (Collizone__V1__Carving__Kind)def.kind);
    return CZ_OK;
}

static const cz_pb_bumps *bumps_of(const cz_report *report)
{
    static const cz_pb_bumps none = COLLIZONE__V1__BUMPS__INIT;
    const cz_pb_reply *reply = ((const cz_message *)report)->reply;
    return reply->body_case == CZ_REPLY(REPORT) && reply->report->bumps ? reply->report->bumps : &none;
}

static const cz_pb_toggled *toggled_of(const cz_report *report)
{
    static const cz_pb_toggled none = COLLIZONE__V1__TOGGLED__INIT;
    const cz_pb_reply *reply = ((const cz_message *)report)->reply;
    return reply->body_case == CZ_REPLY(REPORT) && reply->report->toggled ? reply->report->toggled : &none;
}

size_t cz_report_bump_count(const cz_report *report)
{
    return bumps_of(report)->n_ids;
}

const cz_id *cz_report_bump_ids(const cz_report *report)
{
    return bumps_of(report)->ids;
}

const uint32_t *cz_report_bump_kinds(const cz_report *report)
{
    return bumps_of(report)->kinds;
}

const uint32_t *cz_report_bump_features(const cz_report *report)
{
    return bumps_of(report)->features;
}

const uint32_t *cz_report_bump_walls(const cz_report *report)
{
    return bumps_of(report)->walls;
}

const double *cz_report_bump_times(const cz_report *report)
{
    return bumps_of(report)->times;
}

const double *cz_report_bump_points(const cz_report *report)
{
    return bumps_of(report)->points;
}

const double *cz_report_bump_normals(const cz_report *report)
{
    return bumps_of(report)->normals;
}

size_t cz_report_toggled_count(const cz_report *report)
{
    return toggled_of(report)->n_ids;
}

const cz_id *cz_report_toggled_ids(const cz_report *report)
{
    return toggled_of(report)->ids;
}

const uint32_t *cz_report_toggled_cells(const cz_report *report)
{
    return toggled_of(report)->cells;
}
