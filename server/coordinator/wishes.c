#include "server/coordinator/wishes.h"

#include <inttypes.h>

#include "proto/limits.h"

/* There is room. */
static void append(cz_wishes *wishes, cz_id body, uint64_t client)
{
    wishes->all.items[wishes->all.count] =
        (cz_wish){body, client, cz_id_map_get(&wishes->latest_of_body, body)};
    cz_id_map_put(&wishes->latest_of_body, body, (uint32_t)wishes->all.count++);
}

cz_status cz_wishes_add(cz_wishes *wishes, cz_id body, uint64_t client, cz_error *error)
{
    for (uint32_t at = cz_id_map_get(&wishes->latest_of_body, body); at != CZ_NONE;
         at = wishes->all.items[at].earlier) {
        if (wishes->all.items[at].client == client) {
            return CZ_OK;
        }
    }
    if (wishes->all.count >= CZ_MAX_WISHES) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "the owner of body %" PRIu64 " may have %d asks that it has not heard yet", body,
                       CZ_MAX_WISHES);
    }
    CZ_NEED(cz_array_reserve(&wishes->all, wishes->all.count + 1) &&
            cz_id_map_reserve(&wishes->latest_of_body, wishes->latest_of_body.count + 1));
    append(wishes, body, client);
    return CZ_OK;
}

void cz_wishes_undo(cz_wishes *wishes, size_t count)
{
    while (wishes->all.count > count) {
        const cz_wish *wish = &wishes->all.items[--wishes->all.count];
        if (wish->earlier == CZ_NONE) {
            cz_id_map_remove(&wishes->latest_of_body, wish->body);
        } else {
            cz_id_map_put(&wishes->latest_of_body, wish->body, wish->earlier);
        }
    }
}

void cz_wishes_withdraw(cz_wishes *wishes, uint64_t client)
{
    size_t count = wishes->all.count;
    cz_wishes_undo(wishes, 0);
    for (size_t i = 0; i < count; i++) {
        if (wishes->all.items[i].client != client) {
            append(wishes, wishes->all.items[i].body, wishes->all.items[i].client);
        }
    }
}

bool cz_wishes_write(const cz_wishes *wishes, const cz_registry *registry, uint64_t owner, cz_message *reply,
                     cz_pb_report *report)
{
    if (wishes->all.count == 0) {
        return true;
    }
    cz_pb_wishes *table = CZ_PART(reply, wishes);
    if (!table || !CZ_ROOM(reply, table, ids, wishes->all.count) ||
        !CZ_ROOM(reply, table, clients, wishes->all.count)) {
        return false;
    }
    for (size_t i = 0; i < wishes->all.count; i++) {
        const cz_body_record *body = cz_registry_find(registry, wishes->all.items[i].body);
        if (body && body->owner == owner) {
            CZ_PUT(table, ids, body->id);
            CZ_PUT(table, clients, wishes->all.items[i].client);
        }
    }
    report->wishes = table->n_ids ? table : NULL;
    return true;
}

void cz_wishes_free(cz_wishes *wishes)
{
    cz_array_free(&wishes->all);
    cz_id_map_free(&wishes->latest_of_body);
}
