#include "client/lib/calls.h"
#include "client/lib/results.h"
#include "client/lib/shape.h"
#include "server/base/blocks.h"

const char *cz_version(void)
{
    return CZ_VERSION_TEXT;
}

static cz_service *create_service(double timeout)
{
    cz_service *service = cz_allocate(1, sizeof *service);
    if (!service || uv_cond_init(&service->answered) != 0) {
        cz_free(service);
        return NULL;
    }
    service->timeout = timeout;
    service->lock = (uv_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    service->greeting_lock = (uv_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    service->send_lock = (uv_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return service;
}

static cz_status open_channel(const cz_service_def *def, const cz_channel_listener *listener,
                              cz_channel **channel, cz_error *error)
{
    return def->url ? cz_remote_open(def, listener, channel, error)
                    : cz_embedded_open(def->workers, listener, channel, error);
}

static cz_status connect_service(cz_service *service, const cz_service_def *def, cz_channel_opener *open,
                                 cz_error *error)
{
    cz_channel_listener listener = cz_calls_listener(service);
    CZ_TRY(open(def, &listener, &service->channel, error));
    cz_status status = cz_call_greet(service, error);
    if (status != CZ_OK && def->url) {
        cz_error_prefix(error, "%s: ", def->url);
    }
    return status;
}

cz_status cz_service_open_over(const cz_service_def *def, cz_channel_opener *open, cz_service **service,
                               cz_error *error)
{
    cz_service *made = create_service(def->timeout);
    CZ_NEED(made);
    cz_status status = connect_service(made, def, open, error);
    if (status != CZ_OK) {
        cz_service_close(made);
        return status;
    }
    *service = made;
    return CZ_OK;
}

cz_status cz_service_open(const cz_service_def *def, cz_service **service, cz_error *error)
{
    CZ_TRY(cz_need_argument(service, "the place for the service", error));
    *service = NULL;
    cz_service_def own;
    cz_service_def_init(&own, sizeof own);
    CZ_TRY(def ? cz_def_read(&own, def, 0, 0, error) : CZ_OK);
    if (!(own.timeout > 0)) {
        return cz_fail(error, CZ_ERROR_INVALID, "the timeout is %g; it must be positive", own.timeout);
    }
    if (!(own.reconnect >= 0)) {
        return cz_fail(error, CZ_ERROR_INVALID, "reconnect is %g; it must not be negative", own.reconnect);
    }
    return cz_service_open_over(&own, open_channel, service, error);
}

void cz_service_close(cz_service *service)
{
    if (!service) {
        return;
    }
    if (service->session) {
        cz_call_in_parting(service, service->session, &(cz_call_def){.kind = CZ_REQUEST(GOODBYE)});
    }
    if (service->channel) {
        service->channel->close(service->channel);
    }
    uv_cond_destroy(&service->answered);
    cz_free(service);
    cz_blocks_trim(0);
}

typedef struct query_arguments {
    const cz_shape_def *shapes;
    size_t shape_count, shape_stride;
    const cz_pair_def *pairs;
    size_t pair_count, pair_stride;
} query_arguments;

static cz_status write_query(cz_message *request, const void *arguments, cz_error *error)
{
    const query_arguments *given = arguments;
    CZ_TRY(cz_check_batch(given->pairs, given->pair_count, error));
    cz_pb_query *query = request->request->query = CZ_PART(request, query);
    CZ_NEED(query && CZ_ROOM(request, query, pairs, 2 * given->pair_count) &&
            CZ_ROOM(request, query, poses, 14 * given->pair_count));
    CZ_TRY(cz_shapes_write(request, given->shapes, given->shape_count, given->shape_stride, &query->shapes,
                           error));
    query->n_shapes = given->shape_count;
    for (size_t i = 0; i < given->pair_count; i++) {
        cz_pair_def pair;
        cz_pair_def_init(&pair, sizeof pair);
        CZ_TRY(cz_def_read(&pair, given->pairs, i, given->pair_stride, error));
        CZ_PUT(query, pairs, pair.shape_a);
        CZ_PUT(query, pairs, pair.shape_b);
        CZ_PUT_ALL(query, poses, &pair.pose_a, 7);
        CZ_PUT_ALL(query, poses, &pair.pose_b, 7);
    }
    return CZ_OK;
}

cz_status cz_service_query(cz_service *service, const cz_shape_def *shapes, size_t shape_count,
                           size_t shape_stride, const cz_pair_def *pairs, size_t pair_count,
                           size_t pair_stride, cz_report **answers, cz_error *error)
{
    CZ_TRY(cz_need_argument(answers, "the place for the answers", error));
    *answers = NULL;
    query_arguments arguments = {shapes, shape_count, shape_stride, pairs, pair_count, pair_stride};
    cz_message *reply = NULL;
    CZ_TRY(cz_call(service, &(cz_call_def){0, CZ_REQUEST(QUERY), write_query, &arguments, CZ_REPLY(ANSWERS)},
                   &reply, error));
    if (reply->reply->answers->n_distances != pair_count) {
        cz_message_release(reply);
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the answers do not fit the query");
    }
    *answers = cz_report_of(reply);
    return CZ_OK;
}

cz_status cz_service_overview(cz_service *service, cz_overview **overview, cz_error *error)
{
    return cz_service_overview_within(service, service ? service->timeout : 0, overview, error);
}

cz_status cz_service_overview_within(cz_service *service, double timeout, cz_overview **overview,
                                     cz_error *error)
{
    CZ_TRY(cz_need_argument(overview, "the place for the overview", error));
    *overview = NULL;
    cz_message *reply = NULL;
    CZ_TRY(cz_call_within(service, &(cz_call_def){.kind = CZ_REQUEST(STATUS), .expected = CZ_REPLY(OVERVIEW)},
                          timeout, &reply, NULL, error));
    *overview = cz_overview_of(reply);
    CZ_NEED(*overview);
    return CZ_OK;
}

bool cz_service_is_connected(const cz_service *service)
{
    return !service->channel->disconnected;
}

bool cz_service_is_durable(const cz_service *service)
{
    return service->durable;
}

void cz_service_traffic(const cz_service *service, uint64_t *sent, uint64_t *received)
{
    *sent = service->channel->bytes_sent;
    *received = service->channel->bytes_received;
}

static cz_status write_drain(cz_message *request, const void *arguments, cz_error *error)
{
    const cz_pb_drain *given = arguments;
    cz_pb_drain *drain = request->request->drain = CZ_PART(request, drain);
    CZ_NEED(drain && CZ_COPY(request, drain, workers, given->workers, given->n_workers));
    CZ_SET(drain, undo, given->undo);
    return CZ_OK;
}

static cz_status set_draining(cz_service *service, uint32_t worker, bool draining, cz_error *error)
{
    cz_pb_drain drain = {.n_workers = 1, .workers = &worker, .undo = !draining};
    cz_call_def call = {.kind = CZ_REQUEST(DRAIN), .write = write_drain, .arguments = &drain};
    return cz_call(service, &call, NULL, error);
}

cz_status cz_service_drain(cz_service *service, uint32_t worker, cz_error *error)
{
    return set_draining(service, worker, true, error);
}

cz_status cz_service_undrain(cz_service *service, uint32_t worker, cz_error *error)
{
    return set_draining(service, worker, false, error);
}

cz_status cz_service_delete_world(cz_service *service, const char *name, cz_error *error)
{
    cz_call_def call = {.kind = CZ_REQUEST(DELETE_WORLDS), .write = cz_write_name, .arguments = name};
    return cz_call(service, &call, NULL, error);
}
