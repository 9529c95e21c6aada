#include "server/coordinator/deposits.h"

#include <string.h>

bool cz_deposit_add(cz_deposit *deposit, cz_record_key key, cz_message *record)
{
    return cz_array_push(&deposit->changes, (cz_change){key, record ? cz_message_retain(record) : NULL});
}

bool cz_deposits_send(cz_deposits *deposits, const cz_outbox *outbox, cz_deposit *deposit, uint64_t world)
{
    cz_open_deposit *open =
        cz_array_reserve(deposits, deposits->count + 1) ? cz_allocate(1, sizeof *open) : NULL;
    if (!open) {
        return false;
    }
    *open = (cz_open_deposit){*deposit, world};
    if (!outbox->keep(outbox->context, &open->deposit)) {
        cz_free(open);
        return false;
    }
    deposits->items[deposits->count++] = open;
    *deposit = (cz_deposit){0};
    return true;
}

uint64_t cz_deposits_take(cz_deposits *deposits, cz_deposit *deposit)
{
    cz_open_deposit oldest = *deposits->items[0];
    cz_free(deposits->items[0]);
    memmove(deposits->items, deposits->items + 1, --deposits->count * sizeof(cz_open_deposit *));
    *deposit = oldest.deposit;
    return oldest.world;
}

void cz_deposit_shorten(cz_deposit *deposit, size_t count)
{
    while (deposit->changes.count > count) {
        cz_message_release(deposit->changes.items[--deposit->changes.count].record);
    }
}

void cz_deposit_free(cz_deposit *deposit)
{
    cz_deposit_shorten(deposit, 0);
    cz_array_free(&deposit->changes);
}

void cz_deposits_free(cz_deposits *deposits)
{
    while (deposits->count) {
        cz_deposit deposit;
        cz_deposits_take(deposits, &deposit);
        cz_deposit_free(&deposit);
    }
    cz_array_free(deposits);
}
