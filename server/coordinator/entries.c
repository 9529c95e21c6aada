#include "server/coordinator/entries.h"

#include "server/coordinator/inputs.h"
#include "server/coordinator/members.h"

typedef struct writer {
    const cz_context *context;
    uint64_t session;
    cz_deposit *deposit;
} writer;

static cz_message *create_entry(void)
{
    cz_message *record = cz_message_create(cz_pb_record_type);
    if (record && !(record->record->entry = CZ_PART(record, entry))) {
        cz_message_release(record);
        return NULL;
    }
    return record;
}

/* With NULL, one to leave. */
static cz_pb_request *copy_request(cz_message *record, cz_message *request)
{
    cz_pb_request *copy = CZ_PART(record, request);
    if (!copy || (request && !cz_message_borrow(record, request))) {
        return NULL;
    }
    if (!request) {
        copy->body_case = CZ_REQUEST(LEAVE_WORLD);
        copy->leave_world = CZ_PART(record, nothing);
        return copy->leave_world ? copy : NULL;
    }
    *copy = *request->request;
    copy->token = NULL;
    if (copy->body_case != CZ_REQUEST(IMPORT_WORLD)) {
        return copy;
    }
    cz_pb_import_world wish = *copy->import_world;
    wish.has_archive = false;
    copy->import_world = cz_arena_copy(&record->arena, &wish, 1, sizeof wish);
    return copy->import_world ? copy : NULL;
}

static bool put_entry(const writer *out, cz_record_key key, cz_message *request, uint64_t tick, uint64_t next)
{
    cz_message *record = create_entry();
    cz_pb_entry *entry = record ? record->record->entry : NULL;
    bool written = entry && (entry->request = copy_request(record, request));
    if (written) {
        CZ_SET(entry->request, session, out->session);
        CZ_SET(entry->request, world, key.world);
        CZ_SET(entry, identity, cz_sessions_find(&out->context->sessions, out->session)->identity);
        CZ_SET(entry, tick, tick);
        CZ_SET(entry, next, next);
        CZ_SET(entry, max_bodies, out->context->limits.max_bodies);
        CZ_SET(entry, max_shapes, out->context->limits.max_shapes);
    }
    written = written && cz_deposit_add(out->deposit, key, record);
    cz_message_release(record);
    return written;
}

/* Where no edit has a tick of its own, it makes no difference on which this one lands. */
static bool enter(const writer *out, cz_world_state *world, const cz_member *member, cz_message *request)
{
    cz_filing *filing = &world->filing;
    uint64_t next = member ? cz_inputs_next_tick(world, member) : world->inputs.tick;
    if (!put_entry(out, (cz_record_key){world->id, CZ_SHELF_ENTRIES, filing->issued + 1}, request,
                   world->inputs.tick, next)) {
        return false;
    }
    bool names_tick =
        request && request->request->body_case == CZ_REQUEST(EDIT) && request->request->edit->has_tick;
    filing->exact =
        cz_world_is_held(world) || cz_world_is_lockstep(world) || world->inputs.scheduled.count || names_tick;
    filing->issued++;
    return true;
}

bool cz_entries_write_opening(cz_world_state *world, cz_deposit *deposit)
{
    world->filing.exact = true;
    return cz_deposit_add(deposit, (cz_record_key){world->id, CZ_SHELF_SEAL, ++world->filing.issued}, NULL);
}

bool cz_entries_erase_world(uint64_t world, cz_deposit *deposit)
{
    bool added = true;
    for (cz_shelf shelf = CZ_SHELF_SHAPES; added && shelf <= CZ_SHELF_LAST; shelf++) {
        added = cz_deposit_add(deposit, (cz_record_key){world, shelf, INT64_MAX}, NULL);
    }
    return added;
}

static bool doom(cz_world_state *world, cz_deposit *deposit)
{
    world->filing.doomed = true;
    return cz_entries_erase_world(world->id, deposit);
}

static bool write_founding(const writer *out, uint64_t id, cz_message *request, uint64_t tick)
{
    cz_message *record = cz_message_create(cz_pb_record_type);
    if (record) {
        CZ_SET(record->record, last_world, id);
    }
    bool written = record && cz_deposit_add(out->deposit, (cz_record_key){0, CZ_SHELF_SERVICE, 0}, record) &&
                   put_entry(out, (cz_record_key){id, CZ_SHELF_ENTRIES, 1}, request, tick, tick);
    cz_message_release(record);
    return written;
}

static bool write_parting(const writer *out, cz_world_state *world, cz_message *request)
{
    const cz_member *member = world && !world->deleted ? cz_world_member(world, out->session) : NULL;
    if (!member) {
        return true;
    }
    return member->creator && !member->keep ? doom(world, out->deposit) : enter(out, world, member, request);
}

static bool write_deletions(const writer *out, const cz_worlds *worlds, const cz_pb_names *names)
{
    for (size_t i = 0; i < names->n_names; i++) {
        if (!cz_worlds_by_name(worlds, names->names[i])) {
            return true;
        }
    }
    bool written = true;
    for (size_t i = 0; written && i < names->n_names; i++) {
        cz_world_state *world = cz_worlds_by_name(worlds, names->names[i]);
        written = world->filing.doomed || doom(world, out->deposit);
    }
    return written;
}

static bool write_in_world(const writer *out, cz_world_state *world, cz_message *request)
{
    if (!world || world->deleted) {
        return true;
    }
    cz_error refusal;
    const cz_member *member = cz_world_member(world, out->session);
    bool refused =
        request->request->body_case == CZ_REQUEST(JOIN_WORLD)
            ? member || cz_world_check_running(world, &refusal) != CZ_OK
            : !member || cz_members_check(out->context, world, member, request->request, &refusal) != CZ_OK;
    return refused || enter(out, world, member, request);
}

cz_status cz_entries_write(const cz_context *context, cz_worlds *worlds, uint64_t session,
                           cz_message *request, cz_deposit *deposit, cz_error *error)
{
    const writer out = {context, session, deposit};
    uint64_t new_id = worlds->last_id + 1;
    switch (request ? request->request->body_case : CZ_REQUEST(GOODBYE)) {
    case CZ_REQUEST(GOODBYE):
        for (size_t i = 0; i < worlds->all.count; i++) {
            CZ_NEED(write_parting(&out, worlds->all.items[i], NULL));
        }
        return CZ_OK;
    case CZ_REQUEST(LEAVE_WORLD):
        CZ_NEED(write_parting(&out, cz_worlds_by_id(worlds, request->request->world), request));
        return CZ_OK;
    case CZ_REQUEST(CREATE_WORLD):
        CZ_TRY(cz_worlds_check_room(context, worlds, request->request->create_world->settings->name, error));
        CZ_NEED(write_founding(&out, new_id, request, 0));
        return CZ_OK;
    case CZ_REQUEST(IMPORT_WORLD):
        CZ_TRY(cz_worlds_read_import(context, worlds, request->request->import_world, error));
        CZ_NEED(
            cz_deposit_add(deposit, (cz_record_key){new_id, CZ_SHELF_ARCHIVE, 0}, worlds->arriving.record) &&
            write_founding(&out, new_id, request, worlds->arriving.world->tick));
        return CZ_OK;
    case CZ_REQUEST(DELETE_WORLDS):
        CZ_NEED(write_deletions(&out, worlds, request->request->delete_worlds));
        return CZ_OK;
    case CZ_REQUEST(JOIN_WORLD):
        CZ_NEED(write_in_world(&out, cz_worlds_by_name(worlds, request->request->join_world->name), request));
        return CZ_OK;
    default:
        CZ_NEED(write_in_world(&out, cz_worlds_by_id(worlds, request->request->world), request));
        return CZ_OK;
    }
}
