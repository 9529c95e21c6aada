/* Following a world's reports. They come several to a poll, and are handed out one at a time. */
#include "client/lib/results.h"
#include "client/lib/world.h"

void cz_subscription_def_init(cz_subscription_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_subscription_def){.from_tick = CZ_LATEST_TICK, .contacts = true},
                sizeof *def);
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
    subscription->has_layers = def->layers != 0;
    subscription->layers = def->layers;
    CZ_NEED(!def->region || CZ_COPY(request, subscription, region, def->region, 6));
    CZ_SET(subscription, contacts, def->contacts);
    CZ_SET(subscription, poses, def->poses);
    return CZ_OK;
}

static void drop_feed(cz_world *world)
{
    cz_message_release(world->feed);
    world->feed = NULL;
    world->feed_taken = 0;
}

static bool append_wishes(cz_message *message, cz_pb_wishes *table, const cz_pb_wishes *more)
{
    if (!more || more->n_ids == 0) {
        return true;
    }
    const cz_pb_wishes before = *table;
    if (!CZ_ROOM(message, table, ids, before.n_ids + more->n_ids) ||
        !CZ_ROOM(message, table, clients, before.n_ids + more->n_ids)) {
        *table = before;
        return false;
    }
    if (before.n_ids) {
        CZ_PUT_ALL(table, ids, before.ids, before.n_ids);
        CZ_PUT_ALL(table, clients, before.clients, before.n_ids);
    }
    CZ_PUT_ALL(table, ids, more->ids, more->n_ids);
    CZ_PUT_ALL(table, clients, more->clients, more->n_ids);
    return true;
}

/* The old subscription's open poll has been refused by now, or was answered just before. Its reports are of
 * no use any more, but the service will not tell their wishes again. */
static cz_status discard_reports(cz_world *world, cz_error *error)
{
    if (world->poll.id) {
        cz_call_finish(world->service, &world->poll, CZ_REPLY(FEED), world->service->timeout, &world->feed,
                       NULL);
        cz_call_cancel(world->service, &world->poll);
    }
    const cz_pb_wishes *wishes =
        world->feed ? world->feed->reply->feed->reports[world->feed_taken]->wishes : NULL;
    if (wishes && !world->unheard) {
        world->unheard = cz_message_create(cz_pb_wishes_type);
    }
    bool kept = !wishes || (world->unheard &&
                            append_wishes(world->unheard, (cz_pb_wishes *)world->unheard->root, wishes));
    drop_feed(world);
    CZ_NEED(kept);
    return CZ_OK;
}

cz_status cz_world_subscribe(cz_world *world, const cz_subscription_def *def, cz_error *error)
{
    cz_subscription_def own;
    cz_subscription_def_init(&own, sizeof own);
    CZ_TRY(def ? cz_def_read(&own, def, 0, 0, error) : CZ_OK);
    cz_call_def call = {.kind = CZ_REQUEST(SUBSCRIBE), .write = write_subscription, .arguments = &own};
    CZ_TRY(cz_world_call(world, call, NULL, error));
    world->poll_tick = 0;
    return discard_reports(world, error);
}

static cz_status write_poll(cz_message *message, const void *arguments, cz_error *error)
{
    cz_pb_poll *poll = message->request->poll = CZ_PART(message, poll);
    CZ_NEED(poll);
    poll->tick = *(const uint64_t *)arguments;
    poll->has_tick = poll->tick != 0;
    return CZ_OK;
}

static cz_status fetch(cz_world *world, double timeout, cz_error *error)
{
    cz_call_def call = {.kind = CZ_REQUEST(POLL), .write = write_poll, .arguments = &world->poll_tick};
    CZ_TRY(world->poll.id ? CZ_OK : cz_world_start(world, call, &world->poll, error));
    cz_status status = cz_world_finish(world, &world->poll, CZ_REPLY(FEED), timeout, &world->feed, error);
    if (status == CZ_OK) {
        const cz_pb_feed *feed = world->feed->reply->feed;
        world->poll_tick = feed->reports[feed->n_reports - 1]->tick + 1;
    }
    return status == CZ_ERROR_TIMEOUT
               ? cz_fail(error, CZ_ERROR_TIMEOUT, "no report came within %g s", timeout)
               : status;
}

/* A report's bodies, dressed as the reply that cz_bodies reads. It lives in the report's arena. */
typedef struct bodies_view {
    cz_product product;
    cz_message message;
    cz_pb_reply reply;
    cz_pb_snapshot snapshot;
} bodies_view;

static void leave_to_arena(cz_product *product)
{
    (void)product;
}

static bool add_bodies_view(cz_message *one)
{
    const cz_pb_report *report = one->reply->report;
    bodies_view *view = cz_arena_take(&one->arena, 1, sizeof *view);
    if (view) {
        *view = (bodies_view){
            .product = {leave_to_arena},
            .message = {.reply = &view->reply},
            .reply = {.body_case = CZ_REPLY(SNAPSHOT), .snapshot = &view->snapshot},
            .snapshot = {.tick = report->tick,
                         .bodies = report->changes->bodies,
                         .owners = report->changes->owners,
                         .deformations = report->changes->deformations},
        };
        one->product = &view->product;
    }
    return view;
}

static bool add_unheard(cz_message *one, const cz_message *unheard)
{
    cz_pb_report *report = cz_arena_copy(&one->arena, one->reply->report, 1, sizeof *report);
    cz_pb_wishes *wishes = CZ_PART(one, wishes);
    if (!report || !wishes || !append_wishes(one, wishes, (const cz_pb_wishes *)unheard->root) ||
        !append_wishes(one, wishes, report->wishes)) {
        return false;
    }
    report->wishes = wishes;
    one->reply->report = report;
    return true;
}

static bool write_next(const cz_world *world, cz_message *one)
{
    one->reply->body_case = CZ_REPLY(REPORT);
    one->reply->report = world->feed->reply->feed->reports[world->feed_taken];
    return cz_message_borrow(one, world->feed) && (!one->reply->report->changes || add_bodies_view(one)) &&
           (!world->unheard || add_unheard(one, world->unheard));
}

cz_status cz_world_next(cz_world *world, double timeout, cz_report **report, cz_error *error)
{
    CZ_TRY(cz_need_argument(report, "the place for the report", error));
    *report = NULL;
    CZ_TRY(cz_need_argument(world, "the world", error));
    CZ_TRY(world->feed ? CZ_OK : fetch(world, timeout, error));
    cz_message *one = cz_message_create(cz_pb_reply_type);
    if (!one || !write_next(world, one)) {
        cz_message_release(one);
        return cz_fail_memory(error);
    }
    cz_message_release(world->unheard);
    world->unheard = NULL;
    if (++world->feed_taken == world->feed->reply->feed->n_reports) {
        drop_feed(world);
    }
    *report = cz_report_of(one);
    return CZ_OK;
}

const cz_bodies *cz_report_bodies(const cz_report *report)
{
    bodies_view *view = (bodies_view *)((const cz_message *)report)->product;
    return view ? cz_bodies_of(&view->message) : NULL;
}

static const cz_pb_changes *changes_of(const cz_report *report)
{
    static const cz_pb_changes none = COLLIZONE__V1__CHANGES__INIT;
    return cz_report_bodies(report) ? ((const cz_message *)report)->reply->report->changes : &none;
}

bool cz_report_has_all_bodies(const cz_report *report)
{
    return changes_of(report)->whole;
}

size_t cz_report_gone_count(const cz_report *report)
{
    return changes_of(report)->n_gone;
}

const cz_id *cz_report_gone(const cz_report *report)
{
    return changes_of(report)->gone;
}
