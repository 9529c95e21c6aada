#include "server/coordinator/commands.h"

#include "proto/limits.h"
#include "proto/placement.h"
#include "proto/settings.h"
#include "proto/table.h"
#include "proto/validate.h"
#include "server/coordinator/checkpoints.h"

/* One worker's command, while it is being written. */
typedef struct parcel {
    cz_message *message;
    cz_pb_command *command;
    CZ_ARRAY(cz_row) rows; /* of the table in hand */
} parcel;

typedef struct dispatch {
    cz_world_state *world;
    const cz_order *order;
    parcel *parcels;
    uint32_t ranks;
    bool lends_moves; /* every worker is given each table of moves whole, and picks out its own rows */
} dispatch;

/* Passing over another's row costs a worker about this many times less than copying it costs the coordinator,
 * and the workers do it side by side. */
enum {
    MOST_BORROWERS = 8
};

/* All others must hear of a static body from its holder, so on the autonomous clock that had better be
 * answering. */
static uint32_t idle_rank_from(const cz_crew *crew, uint32_t first)
{
    for (uint32_t i = 0; i < crew->count; i++) {
        const cz_post *post = &crew->posts[(first + i) % crew->count];
        if (post->called || !post->stepping) {
            return (first + i) % crew->count;
        }
    }
    return first;
}

static void place_new_bodies(cz_world_state *world, const cz_pb_bodies *added)
{
    static const double origin[3] = {0};
    for (size_t row = 0; row < added->n_ids; row++) {
        cz_body_record *body = cz_registry_find(&world->registry, added->ids[row]);
        if (body && body->holder == CZ_NONE) {
            const double *position = added->n_positions ? added->positions + 3 * row : origin;
            uint32_t rank = cz_placement_rank_at(cz_world_placement(world), position);
            body->holder = body->motion == CZ_MOTION_STATIC ? idle_rank_from(&world->crew, rank) : rank;
        }
    }
}

static uint32_t holder_of(const dispatch *work, cz_id id)
{
    if (work->order->holders) {
        return cz_id_map_get(work->order->holders, id);
    }
    const cz_body_record *body = cz_registry_find(&work->world->registry, id);
    return body ? body->holder : CZ_NONE;
}

/* A row whose body has since been removed goes to rank 0, where the removal finds it or its pairs. */
static bool sort_rows(const dispatch *work, const ProtobufCMessage *table)
{
    for (uint32_t rank = 0; rank < work->ranks; rank++) {
        work->parcels[rank].rows.count = 0;
    }
    const uint64_t *ids = cz_table_ids(table);
    size_t count = work->ranks > 1 ? cz_table_rows(table) : 0;
    for (uint32_t row = 0; row < count; row++) {
        uint32_t holder = holder_of(work, ids[row]);
        if (!cz_array_push(&work->parcels[holder == CZ_NONE ? 0 : holder].rows, (cz_row){0, row})) {
            return false;
        }
    }
    return true;
}

/* A rank's rows, after sort_rows. A lone worker is lent the table itself. */
static void *rows_for(const dispatch *work, uint32_t rank, const ProtobufCMessage *table)
{
    const parcel *to = &work->parcels[rank];
    return work->ranks == 1 ? (void *)table
                            : cz_table_gather(to->message, &table, to->rows.items, to->rows.count);
}

static bool route_state(const dispatch *work, cz_message *message)
{
    const cz_pb_state *saved = message->state;
    if (!sort_rows(work, &saved->bodies->base)) {
        return false;
    }
    for (uint32_t rank = 0; rank < work->ranks; rank++) {
        parcel *to = &work->parcels[rank];
        cz_pb_state *state = cz_arena_copy(&to->message->arena, saved, 1, sizeof *saved);
        if (!state || !cz_message_borrow(to->message, message)) {
            return false;
        }
        CZ_PUT(to->command, restore, state);
        state->bodies = rows_for(work, rank, &saved->bodies->base);
        state->inner = rows_for(work, rank, &saved->inner->base);
    }
    bool routed = sort_rows(work, &saved->pairs->base);
    for (uint32_t rank = 0; routed && rank < work->ranks; rank++) {
        const cz_pb_command *command = work->parcels[rank].command;
        cz_pb_state *state = command->restore[command->n_restore - 1];
        state->pairs = rows_for(work, rank, &saved->pairs->base);
        routed = state->bodies && state->inner && state->pairs;
    }
    routed = routed && (!saved->forms || sort_rows(work, &saved->forms->base));
    for (uint32_t rank = 0; routed && saved->forms && rank < work->ranks; rank++) {
        const cz_pb_command *command = work->parcels[rank].command;
        cz_pb_state *state = command->restore[command->n_restore - 1];
        state->forms = rows_for(work, rank, &saved->forms->base);
        routed = state->forms;
    }
    routed = routed && (!saved->grips || sort_rows(work, &saved->grips->base));
    for (uint32_t rank = 0; routed && saved->grips && rank < work->ranks; rank++) {
        const cz_pb_command *command = work->parcels[rank].command;
        cz_pb_state *state = command->restore[command->n_restore - 1];
        state->grips = rows_for(work, rank, &saved->grips->base);
        routed = state->grips;
    }
    return routed;
}

/* The table of an edit that has one, without the names, which workers do not need. All of an edit's actions
 * share one pointer. */
static const ProtobufCMessage *table_for(cz_message *message, const cz_pb_edit *edit)
{
    if (!cz_edit_bodies(edit)) {
        return &edit->push->base;
    }
    cz_pb_bodies nameless = *edit->add;
    nameless.n_names = 0;
    return cz_arena_copy(&message->arena, &nameless, 1, sizeof nameless);
}

static bool route_edit(const dispatch *work, cz_message *request)
{
    const cz_pb_edit *whole = request->request->edit;
    bool has_table = whole->action_case != CZ_EDIT(REMOVE) && whole->action_case != CZ_EDIT(IGNORE) &&
                     whole->action_case != CZ_EDIT(HEED) && whole->action_case != CZ_EDIT(MONITOR) &&
                     whole->action_case != CZ_EDIT(UNMONITOR) && whole->action_case != CZ_EDIT(ENCLOSE) &&
                     whole->action_case != CZ_EDIT(CARVE);
    bool split = has_table && work->ranks > 1 && !(whole->action_case == CZ_EDIT(MOVE) && work->lends_moves);
    if (split && !sort_rows(work, &whole->add->base)) {
        return false;
    }
    for (uint32_t rank = 0; rank < work->ranks; rank++) {
        parcel *to = &work->parcels[rank];
        if (split && to->rows.count == 0) {
            continue;
        }
        cz_pb_edit *edit = cz_arena_copy(&to->message->arena, whole, 1, sizeof *whole);
        if (!edit || !cz_message_borrow(to->message, request)) {
            return false;
        }
        if (has_table) {
            const ProtobufCMessage *table = table_for(to->message, whole);
            edit->add = table && split ? rows_for(work, rank, table) : (void *)table;
            if (!edit->add) {
                return false;
            }
        }
        CZ_PUT(to->command, edits, edit);
    }
    return true;
}

/* Every worker keeps every cavity, so all get a copy of the rows that make, move or deform one. */
static bool copy_cavities(const dispatch *work, cz_message *request)
{
    const cz_pb_edit *whole = request->request->edit;
    if (!cz_edit_bodies(whole) && whole->action_case != CZ_EDIT(DEFORM)) {
        return true;
    }
    parcel *first = work->parcels;
    const uint64_t *ids = cz_table_ids(&whole->add->base);
    first->rows.count = 0;
    for (uint32_t row = 0, count = (uint32_t)cz_table_rows(&whole->add->base); row < count; row++) {
        if (cz_id_map_get(&work->world->registry.cavities, ids[row]) != CZ_NONE &&
            !cz_array_push(&first->rows, (cz_row){0, row})) {
            return false;
        }
    }
    for (uint32_t rank = 0; first->rows.count && rank < work->ranks; rank++) {
        parcel *to = &work->parcels[rank];
        cz_pb_edit *edit = cz_arena_copy(&to->message->arena, whole, 1, sizeof *whole);
        const ProtobufCMessage *table = table_for(to->message, whole);
        if (!edit || !table || !cz_message_borrow(to->message, request) ||
            !(edit->add = cz_table_gather(to->message, &table, first->rows.items, first->rows.count))) {
            return false;
        }
        CZ_PUT(to->command, copies, (uint32_t)to->command->n_edits);
        CZ_PUT(to->command, edits, edit);
    }
    return true;
}

static bool route_inputs(const dispatch *work)
{
    cz_world_state *world = work->world;
    const cz_messages *edits = &work->order->edits;
    size_t copies = world->registry.cavities.count ? edits->count : 0;
    for (uint32_t rank = 0; rank < work->ranks; rank++) {
        parcel *to = &work->parcels[rank];
        if (!CZ_ROOM(to->message, to->command, restore, world->crew.saved.count) ||
            !CZ_ROOM(to->message, to->command, edits, edits->count + copies) ||
            (copies && !CZ_ROOM(to->message, to->command, copies, copies)) ||
            !CZ_COPY(to->message, to->command, removed_shapes, world->catalog.removed.items,
                     work->order->spent_shapes)) {
            return false;
        }
    }
    bool routed = true;
    for (size_t i = 0; routed && i < world->crew.saved.count; i++) {
        routed = route_state(work, world->crew.saved.items[i]);
    }
    for (size_t i = 0; routed && i < edits->count; i++) {
        routed = route_edit(work, edits->items[i]) && (!copies || copy_cavities(work, edits->items[i]));
    }
    return routed;
}

static cz_message *create_note(const dispatch *work, cz_pb_note_case body)
{
    return cz_note_create(work->world->id, work->world->crew.opening->note->epoch, work->order->tick, body);
}

/* To the workers that have the earlier shapes, or to those that have none. */
static cz_status send_shapes(cz_context *context, const dispatch *work, bool has_shapes, cz_error *error)
{
    cz_world_state *world = work->world;
    cz_id after = has_shapes ? world->catalog.last_sent : 0;
    cz_node to[CZ_MAX_WORKERS];
    size_t count = 0;
    for (uint32_t rank = 0; after < world->catalog.last_id && rank < work->ranks; rank++) {
        if (world->crew.posts[rank].has_shapes == has_shapes) {
            to[count++] = cz_world_placement(world)->workers[rank];
            CZ_SET(work->parcels[rank].command, await_shapes, true);
        }
    }
    if (count == 0) {
        return CZ_OK;
    }
    world->crew.shapes_unconfirmed = true;
    cz_message *note = create_note(work, CZ_NOTE(SHAPES));
    bool written = note && cz_catalog_write(&world->catalog, after, note);
    if (written) {
        CZ_SET(note->note->shapes, revision, world->crew.revision);
    }
    return cz_context_send(context, to, count, note, written, error);
}

static bool is_new_revision(const cz_world_state *world, const cz_order *order)
{
    bool is_new =
        world->crew.revision == 0 || world->catalog.last_sent < world->catalog.last_id || order->spent_shapes;
    for (size_t i = 0; !is_new && i < order->edits.count; i++) {
        cz_pb_edit_case action = order->edits.items[i]->request->edit->action_case;
        is_new = action == CZ_EDIT(ADD) || action == CZ_EDIT(REMOVE);
    }
    return is_new;
}

static cz_status hand_over_inputs(cz_context *context, const dispatch *work, cz_error *error)
{
    cz_world_state *world = work->world;
    CZ_TRY(send_shapes(context, work, true, error));
    CZ_TRY(send_shapes(context, work, false, error));
    CZ_NEED(route_inputs(work));
    for (uint32_t rank = 0; rank < work->ranks; rank++) {
        world->crew.posts[rank].has_shapes = true;
    }
    world->catalog.last_sent = world->catalog.last_id;
    world->crew.shapes_unconfirmed |= work->order->spent_shapes > 0;
    cz_messages_clear(&world->crew.saved);
    return CZ_OK;
}

static cz_status write_step(const dispatch *work, const parcel *to, cz_error *error)
{
    const cz_world_state *world = work->world;
    const cz_crew *crew = &world->crew;
    if (work->order->replay) {
        CZ_SET(to->command, replay, true);
        return CZ_OK;
    }
    if (world->wanted_bodies) {
        CZ_SET(to->command, bodies, (Collizone__V1__Command__Wanted)world->wanted_bodies);
    }
    CZ_SET(to->command, instalment_pairs, crew->instalment_pairs);
    to->command->has_profile = to->command->profile = crew->wants_profiles;
    CZ_NEED(!crew->recut ||
            CZ_COPY(to->message, to->command, cuts, crew->placement->cuts, crew->placement->n_cuts));
    return CZ_OK;
}

static cz_status start_command(const dispatch *work, uint32_t rank, cz_error *error)
{
    cz_world_state *world = work->world;
    const cz_post *post = &world->crew.posts[rank];
    cz_pb_action action = work->order->action;
    parcel *to = &work->parcels[rank];
    to->message = create_note(work, CZ_NOTE(COMMAND));
    CZ_NEED(to->message);
    to->command = to->message->note->command = CZ_PART(to->message, command);
    CZ_NEED(to->command);
    if (action == CZ_ACTION(STEP) && cz_settings_are_autonomous(world->settings)) {
        action = post->called ? action : CZ_ACTION(APPLY);
        CZ_SET(to->command, time, post->asked_time);
    }
    CZ_SET(to->command, action, action);
    CZ_SET(to->command, sequence, post->commands);
    CZ_SET(to->command, revision, world->crew.revision);
    CZ_SET(to->command, substeps, work->order->substeps);
    to->command->has_sweeping = to->command->sweeping = work->order->sweeping;
    to->command->has_checkpoint = to->command->checkpoint = work->order->checkpoint;
    CZ_NEED(action != CZ_ACTION(SEARCH) || cz_searches_write(world, to->message));
    return action == CZ_ACTION(STEP) ? write_step(work, to, error) : CZ_OK;
}

static cz_status write_and_send(cz_context *context, const dispatch *work, cz_error *error)
{
    cz_crew *crew = &work->world->crew;
    bool revised = is_new_revision(work->world, work->order);
    crew->revision += revised;
    for (uint32_t rank = 0; rank < work->ranks; rank++) {
        CZ_TRY(start_command(work, rank, error));
    }
    CZ_TRY(hand_over_inputs(context, work, error));
    for (uint32_t rank = 0; rank < work->ranks; rank++) {
        const parcel *to = &work->parcels[rank];
        if (to->command->action != CZ_ACTION(APPLY) || to->command->n_edits || revised ||
            work->order->checkpoint) {
            crew->posts[rank].commands++;
            CZ_TRY(cz_context_send(context, &cz_world_placement(work->world)->workers[rank], 1,
                                   cz_message_retain(to->message), true, error));
        }
    }
    return CZ_OK;
}

/* Within one process a table is not copied. */
static bool may_lend_moves(const cz_context *context, const cz_world_state *world)
{
    bool may = world->crew.count <= MOST_BORROWERS && !cz_settings_are_autonomous(world->settings);
    for (uint32_t rank = 0; may && rank < world->crew.count; rank++) {
        may = cz_context_worker(context, cz_world_placement(world)->workers[rank])->local;
    }
    return may;
}

cz_status cz_commands_repeat(cz_context *context, cz_world_state *world, const cz_order *order,
                             cz_error *error)
{
    dispatch work = {world, order, cz_allocate(world->crew.count, sizeof(parcel)), world->crew.count,
                     may_lend_moves(context, world)};
    CZ_NEED(work.parcels);
    cz_status status = write_and_send(context, &work, error);
    for (uint32_t rank = 0; rank < work.ranks; rank++) {
        cz_message_release(work.parcels[rank].message);
        cz_array_free(&work.parcels[rank].rows);
    }
    cz_free(work.parcels);
    return status;
}

static cz_order order_of(cz_world_state *world, cz_pb_action action)
{
    return (cz_order){.action = action,
                      .tick = world->tick,
                      .sweeping = world->settings->continuous || world->registry.continuous,
                      .substeps = cz_demands_substeps(&world->registry.demands, world->settings)};
}

static bool enter_in_journal(cz_world_state *world, const cz_order *order)
{
    bool steps = order->action == CZ_ACTION(STEP);
    world->journal.stale |= steps;
    world->filing.changed |= steps;
    return cz_journal_add_edits(&world->journal, &order->edits) &&
           (!steps || cz_settings_are_autonomous(world->settings) ||
            cz_journal_add_step(&world->journal, order->substeps, order->sweeping));
}

cz_status cz_commands_send(cz_context *context, cz_world_state *world, cz_pb_action action, cz_error *error)
{
    cz_catalog *catalog = &world->catalog;
    cz_messages *accepted = &world->inputs.accepted;
    for (size_t i = 0; i < accepted->count; i++) {
        if (accepted->items[i]->request->edit->action_case == CZ_EDIT(ADD)) {
            place_new_bodies(world, accepted->items[i]->request->edit->add);
        }
    }
    catalog->spent = world->journal.on ? catalog->spent : catalog->removed.count;
    cz_order order = order_of(world, action);
    order.edits = *accepted;
    order.spent_shapes = catalog->spent;
    CZ_NEED(enter_in_journal(world, &order));
    order.checkpoint = cz_checkpoints_are_due(context, world, action);
    CZ_TRY(cz_commands_repeat(context, world, &order, error));
    world->journal.cut.removed_shapes -= world->journal.on && world->journal.cut.open ? catalog->spent : 0;
    cz_catalog_forget_spent(catalog);
    cz_journal_spool_edits(&world->journal, context, accepted->count);
    cz_messages_clear(accepted);
    world->inputs.accepted_bytes = 0;
    if (!world->journal.on) {
        cz_messages_clear(&world->journal.states);
        world->journal.stale = true;
    }
    return order.checkpoint ? cz_checkpoints_begin(context, world, action, error) : CZ_OK;
}

cz_status cz_commands_save(cz_context *context, cz_world_state *world, cz_error *error)
{
    cz_order order = order_of(world, CZ_ACTION(APPLY));
    order.checkpoint = true;
    CZ_TRY(cz_commands_repeat(context, world, &order, error));
    return cz_checkpoints_begin(context, world, order.action, error);
}
