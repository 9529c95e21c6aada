/* Following a world's reports. They come several to a poll, and are handed out one at a time. */
#include "client/lib/results.h"
#include "client/lib/world.h"

void cz_subscription_def_init(cz_subscription_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_subscription_def){.from_tick = CZ_LATEST_TICK}, sizeof *def);
}

static cz_status write_subscription(cz_message *request, const void *arguments, cz_error *error)
{
    const cz_subscription_def *def = arguments;
    CZ_TRY(cz_check_batch(def->bodies, def->body_count, error));
    cz_pb_subscription *subscription = request->request->subscribe = CZ_PART(request, subscription);
    CZ_NEED(subscription && CZ_COPY(request, subscription, bodies, def->bodies, def->body_count));
    subscription->has_from_tick = def->from_tick != CZ_LATEST_TICK;
    subscription->from_tick = def->from_tick;
    CZ_SET(subscription, only_changes, def->only_changes);
    return CZ_OK;
}

static void drop_feed(cz_world *world)
{
    cz_message_release(world->feed);
    world->feed = NULL;
    world->feed_taken = 0;
}

cz_status cz_world_subscribe(cz_world *world, const cz_subscription_def *def, cz_error *error)
{
    cz_subscription_def own;
    cz_subscription_def_init(&own, sizeof own);
    CZ_TRY(def ? cz_def_read(&own, def, 0, 0, error) : CZ_OK);
    cz_call_def call = {.kind = CZ_REQUEST(SUBSCRIBE), .write = write_subscription, .arguments = &own};
    CZ_TRY(cz_world_call(world, call, NULL, error));
    cz_call_cancel(world->service, &world->poll);
    drop_feed(world);
    return CZ_OK;
}

static cz_status fetch(cz_world *world, double timeout, cz_error *error)
{
    cz_call_def call = {.world = world->id, .kind = CZ_REQUEST(POLL)};
    CZ_TRY(world->poll.id ? CZ_OK : cz_call_start(world->service, &call, &world->poll, error));
    cz_status status =
        cz_call_finish(world->service, &world->poll, CZ_REPLY(FEED), timeout, &world->feed, error);
    return status == CZ_ERROR_TIMEOUT
               ? cz_fail(error, CZ_ERROR_TIMEOUT, "no report came within %g s", timeout)
               : status;
}

cz_status cz_world_next(cz_world *world, double timeout, cz_report **report, cz_error *error)
{
    CZ_TRY(cz_need_argument(report, "the place for the report", error));
    *report = NULL;
    CZ_TRY(cz_need_argument(world, "the world", error));
    CZ_TRY(world->feed ? CZ_OK : fetch(world, timeout, error));
    cz_message *one = cz_message_create(cz_pb_reply_type);
    if (!one || !cz_message_borrow(one, world->feed)) {
        cz_message_release(one);
        return cz_fail_memory(error);
    }
    const cz_pb_feed *feed = world->feed->reply->feed;
    one->reply->body_case = CZ_REPLY(REPORT);
    one->reply->report = feed->reports[world->feed_taken++];
    if (world->feed_taken == feed->n_reports) {
        drop_feed(world);
    }
    *report = cz_report_of(one);
    return CZ_OK;
}
