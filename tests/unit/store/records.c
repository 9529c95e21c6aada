#include "tests/unit/store/records.h"

static double value_at(cz_record_key key, size_t index)
{
    return (double)(key.world * 1000003 + key.serial) + (double)index / 7;
}

static cz_message *make_record(cz_record_key key, int64_t bytes)
{
    cz_message *message = cz_message_create(cz_pb_record_type);
    cz_pb_archive *archive = message->record->archive = CZ_PART(message, archive);
    cz_pb_loads *loads = archive->loads = CZ_PART(message, loads);
    size_t count = (size_t)bytes / sizeof(double);
    ck_assert(CZ_ROOM(message, loads, forces, count));
    for (size_t i = 0; i < count; i++) {
        CZ_PUT(loads, forces, value_at(key, i));
    }
    return message;
}

static cz_status write_and_tidy(cz_store *store, cz_deposit *deposit, cz_error *error)
{
    cz_status status = cz_store_write(store, deposit, error);
    while (cz_store_tidy(store)) {
    }
    for (size_t i = 0; i < deposit->changes.count; i++) {
        cz_message_release(deposit->changes.items[i].record);
    }
    cz_array_free(&deposit->changes);
    return status;
}

cz_status cz_records_put(cz_store *store, uint64_t world, uint64_t first, size_t count, int64_t bytes,
                         cz_error *error)
{
    cz_deposit deposit = {0};
    for (size_t i = 0; i < count; i++) {
        cz_record_key key = {world, CZ_SHELF_ENTRIES, first + i};
        ck_assert(cz_array_push(&deposit.changes, (cz_change){key, make_record(key, bytes)}));
    }
    return write_and_tidy(store, &deposit, error);
}

cz_status cz_records_erase(cz_store *store, uint64_t world, uint64_t last, cz_error *error)
{
    cz_deposit deposit = {0};
    ck_assert(cz_array_push(&deposit.changes, (cz_change){{world, CZ_SHELF_ENTRIES, last}, NULL}));
    return write_and_tidy(store, &deposit, error);
}

static cz_status check_record(void *context, cz_record_key key, cz_message *record, cz_error *error)
{
    (void)error;
    cz_records *found = context;
    const cz_pb_loads *loads = record->record->archive->loads;
    size_t right = 0;
    while (right < loads->n_forces && loads->forces[right] == value_at(key, right)) {
        right++;
    }
    bool later =
        key.world > found->last.world || (key.world == found->last.world && key.serial > found->last.serial);
    ck_assert(later && right == loads->n_forces && key.shelf == CZ_SHELF_ENTRIES);
    *found = (cz_records){found->count + 1, key, found->bytes + (int64_t)(right * sizeof(double))};
    return CZ_OK;
}

cz_status cz_records_open(const char *path, cz_store **store, cz_records *found, cz_error *error)
{
    cz_records unwanted;
    found = found ? found : &unwanted;
    *found = (cz_records){0};
    return cz_store_open(&(cz_store_def){.path = path, .context = found, .visit = check_record}, store,
                         error);
}

cz_records cz_records_in(const char *path)
{
    cz_error error;
    cz_store *store = NULL;
    cz_records found;
    ck_assert_ok(cz_records_open(path, &store, &found, &error));
    cz_store_close(store);
    return found;
}
