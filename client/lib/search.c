/* Searches of a world. A public cz_hits is the reply, whose columns are read in place. */
#include "client/lib/search.h"

#include "client/lib/world.h"
#include "proto/search.h"

_Static_assert(CZ_HIT_NOT_CONVERGED == CZ_HIT_FLAG_NOT_CONVERGED && CZ_HIT_COLLIDES == CZ_HIT_FLAG_COLLIDES,
               "flags are passed on as they come");

void cz_filter_def_init(cz_filter_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_filter_def){.mask = CZ_ALL_LAYERS, .sensors = true}, sizeof *def);
}

void cz_ray_def_init(cz_ray_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_ray_def){.limit = INFINITY}, sizeof *def);
}

void cz_cast_def_init(cz_cast_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_cast_def){.limit = INFINITY}, sizeof *def);
}

void cz_overlap_def_init(cz_overlap_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_overlap_def){0}, sizeof *def);
}

void cz_nearest_def_init(cz_nearest_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_nearest_def){.limit = INFINITY}, sizeof *def);
}

void cz_placement_def_init(cz_placement_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_placement_def){.reach = INFINITY}, sizeof *def);
}

/* Any kind of search. A cast has every column that the others do. */
typedef struct wish {
    Collizone__V1__Search__Kind kind;
    cz_cast_def columns;
    const cz_placement_def *placements; /* or NULL */
} wish;

static cz_status write_placements(cz_message *request, const cz_placement_def *def, cz_error *error)
{
    cz_pb_search *search = request->request->search;
    CZ_TRY(cz_need_argument(def->bodies || def->body_count == 0, "the array of bodies", error));
    CZ_NEED(CZ_COPY(request, search, bodies, def->bodies, def->body_count));
    CZ_SET(search, clearance, def->clearance);
    CZ_SET(search, measure, def->measure);
    CZ_SET(search, reach, def->reach);
    return CZ_OK;
}

static cz_status write_columns(cz_message *request, const cz_cast_def *def, size_t rows, cz_error *error)
{
    cz_pb_search *search = request->request->search;
    bool moving = search->kind == CZ_SEARCH(RAYS) || search->kind == CZ_SEARCH(CASTS);
    CZ_TRY(cz_need_argument(
        def->positions || rows == 0,
        search->kind == CZ_SEARCH(RAYS) ? "the array of origins" : "the array of positions", error));
    CZ_TRY(cz_need_argument(def->directions || rows == 0 || !moving, "the array of directions", error));
    CZ_NEED(CZ_COPY(request, search, positions, def->positions, 3 * rows) &&
            CZ_COPY(request, search, orientations, def->orientations, def->orientations ? 4 * rows : 0) &&
            CZ_COPY(request, search, directions, def->directions, moving ? 3 * rows : 0));
    if (search->kind != CZ_SEARCH(PLACEMENTS)) {
        CZ_NEED(CZ_COPY(request, search, shapes, def->shapes ? def->shapes : &def->shape,
                        def->shapes ? rows : def->shape != 0) &&
                CZ_COPY(request, search, limits, def->limits ? def->limits : &def->limit,
                        def->limits ? rows : 1));
    }
    return CZ_OK;
}

cz_status cz_write_filter(cz_message *message, cz_pb_search *search, const cz_filter_def *given,
                          cz_error *error)
{
    cz_filter_def filter;
    cz_filter_def_init(&filter, sizeof filter);
    CZ_TRY(given ? cz_def_read(&filter, given, 0, 0, error) : CZ_OK);
    CZ_TRY(cz_need_argument(filter.excluded || filter.excluded_count == 0, "the array of excluded bodies",
                            error));
    CZ_TRY(cz_search_check_size(0, 0, filter.excluded_count, error));
    CZ_NEED(CZ_COPY(message, search, excluded, filter.excluded, filter.excluded_count));
    CZ_SET(search, mask, filter.mask);
    CZ_SET(search, sensors, filter.sensors);
    return CZ_OK;
}

static cz_status write_search(cz_message *request, const void *arguments, cz_error *error)
{
    const wish *asked = arguments;
    size_t width = asked->placements ? asked->placements->body_count : 1;
    CZ_TRY(cz_search_check_size(asked->columns.count, width, 0, error));
    cz_pb_search *search = request->request->search = CZ_PART(request, search);
    CZ_NEED(search);
    CZ_SET(search, kind, asked->kind);
    CZ_TRY(cz_write_filter(request, search, asked->columns.filter, error));
    CZ_TRY(asked->placements ? write_placements(request, asked->placements, error) : CZ_OK);
    return write_columns(request, &asked->columns, asked->columns.count * width, error);
}

/* Clears the place for the hits, and lays the caller's definition over the defaults in `own`. */
static cz_status begin(void *own, const void *def, cz_hits **hits, cz_error *error)
{
    CZ_TRY(cz_need_argument(hits, "the place for the hits", error));
    *hits = NULL;
    CZ_TRY(cz_need_argument(def, "the search's definition", error));
    return cz_def_read(own, def, 0, 0, error);
}

static cz_status ask(cz_world *world, const wish *asked, cz_hits **hits, cz_error *error)
{
    cz_message *reply = NULL;
    CZ_TRY(cz_world_call(world, (cz_call_def){0, CZ_REQUEST(SEARCH), write_search, asked, CZ_REPLY(HITS)},
                         &reply, error));
    const cz_pb_hits *table = reply->reply->hits;
    if (table->n_starts != asked->columns.count + 1 ||
        table->n_placed != (asked->placements ? table->n_bodies : 0)) {
        cz_message_release(reply);
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the hits do not fit the search");
    }
    *hits = (cz_hits *)reply;
    return CZ_OK;
}

cz_status cz_search_rays(cz_world *world, const cz_ray_def *def, cz_hits **hits, cz_error *error)
{
    cz_ray_def own;
    cz_ray_def_init(&own, sizeof own);
    CZ_TRY(begin(&own, def, hits, error));
    cz_cast_def columns = {.count = own.count,
                           .positions = own.origins,
                           .directions = own.directions,
                           .limits = own.limits,
                           .limit = own.limit,
                           .filter = own.filter};
    return ask(world, &(wish){CZ_SEARCH(RAYS), columns, NULL}, hits, error);
}

cz_status cz_search_casts(cz_world *world, const cz_cast_def *def, cz_hits **hits, cz_error *error)
{
    cz_cast_def own;
    cz_cast_def_init(&own, sizeof own);
    CZ_TRY(begin(&own, def, hits, error));
    return ask(world, &(wish){CZ_SEARCH(CASTS), own, NULL}, hits, error);
}

cz_status cz_search_overlaps(cz_world *world, const cz_overlap_def *def, cz_hits **hits, cz_error *error)
{
    cz_overlap_def own;
    cz_overlap_def_init(&own, sizeof own);
    CZ_TRY(begin(&own, def, hits, error));
    cz_cast_def columns = {.count = own.count,
                           .shapes = own.shapes,
                           .shape = own.shape,
                           .positions = own.positions,
                           .orientations = own.orientations,
                           .limits = own.margins,
                           .limit = own.margin,
                           .filter = own.filter};
    return ask(world, &(wish){CZ_SEARCH(OVERLAPS), columns, NULL}, hits, error);
}

cz_status cz_search_nearest(cz_world *world, const cz_nearest_def *def, cz_hits **hits, cz_error *error)
{
    cz_nearest_def own;
    cz_nearest_def_init(&own, sizeof own);
    CZ_TRY(begin(&own, def, hits, error));
    cz_cast_def columns = {.count = own.count,
                           .shapes = own.shapes,
                           .shape = own.shape,
                           .positions = own.positions,
                           .orientations = own.orientations,
                           .limits = own.limits,
                           .limit = own.limit,
                           .filter = own.filter};
    return ask(world, &(wish){CZ_SEARCH(NEAREST), columns, NULL}, hits, error);
}

cz_status cz_search_placements(cz_world *world, const cz_placement_def *def, cz_hits **hits, cz_error *error)
{
    cz_placement_def own;
    cz_placement_def_init(&own, sizeof own);
    CZ_TRY(begin(&own, def, hits, error));
    cz_cast_def columns = {.count = own.count,
                           .positions = own.positions,
                           .orientations = own.orientations,
                           .filter = own.filter};
    return ask(world, &(wish){CZ_SEARCH(PLACEMENTS), columns, &own}, hits, error);
}

static const cz_pb_hits *table_of(const cz_hits *hits)
{
    return ((const cz_message *)hits)->reply->hits;
}

uint64_t cz_hits_tick(const cz_hits *hits)
{
    return table_of(hits)->tick;
}

size_t cz_hits_question_count(const cz_hits *hits)
{
    return table_of(hits)->n_starts - 1;
}

const uint32_t *cz_hits_starts(const cz_hits *hits)
{
    return table_of(hits)->starts;
}

size_t cz_hits_count(const cz_hits *hits)
{
    return table_of(hits)->n_bodies;
}

const cz_id *cz_hits_bodies(const cz_hits *hits)
{
    return table_of(hits)->bodies;
}

const cz_id *cz_hits_placed(const cz_hits *hits)
{
    return table_of(hits)->n_placed ? table_of(hits)->placed : NULL;
}

const double *cz_hits_distances(const cz_hits *hits)
{
    return table_of(hits)->distances;
}

const double *cz_hits_points(const cz_hits *hits)
{
    return table_of(hits)->points;
}

const double *cz_hits_normals(const cz_hits *hits)
{
    return table_of(hits)->normals;
}

const uint32_t *cz_hits_flags(const cz_hits *hits)
{
    return table_of(hits)->flags;
}

const uint32_t *cz_hits_features(const cz_hits *hits)
{
    return table_of(hits)->features;
}

void cz_hits_free(cz_hits *hits)
{
    cz_message_release((cz_message *)hits);
}
