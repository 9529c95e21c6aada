#include "tests/sim/faults/disk.h"

#include <stdlib.h>
#include <string.h>

#include "server/coordinator/lasting.h"
#include "tests/sim/faults/caller.h"
#include "tests/support/test.h"

/* Counted in writes. */
#define LONGEST_FULLNESS 10

#define GRACE_SECONDS 30.0

typedef struct cz_open_deposit {
    struct cz_open_deposit *next;
    const cz_deposit *deposit;
    uint64_t hash;
} open_deposit;

static uint64_t hash_deposit(const cz_deposit *deposit)
{
    uint64_t hash = deposit->changes.count;
    for (size_t i = 0; i < deposit->changes.count; i++) {
        const cz_change *change = &deposit->changes.items[i];
        hash = 31 * hash + change->key.serial + (change->record ? cz_hash_message(change->record->root) : 0);
    }
    return hash;
}

static bool comes_before(cz_record_key a, cz_record_key b)
{
    return a.world != b.world   ? a.world < b.world
           : a.shelf != b.shelf ? a.shelf < b.shelf
                                : a.serial < b.serial;
}

static void apply(cz_disk *disk, cz_change change)
{
    cz_record_key from = {change.key.world, change.key.shelf, change.record ? change.key.serial : 0};
    size_t kept = 0;
    size_t place = 0;
    for (size_t i = 0; i < disk->records.count; i++) {
        cz_change old = disk->records.items[i];
        place += comes_before(old.key, from);
        if (comes_before(old.key, from) || comes_before(change.key, old.key)) {
            disk->records.items[kept++] = old;
        } else {
            cz_message_release(old.record);
        }
    }
    disk->records.count = kept;
    if (change.record && cz_array_push(&disk->records, change)) {
        memmove(disk->records.items + place + 1, disk->records.items + place, (kept - place) * sizeof change);
        disk->records.items[place].key = change.key;
        disk->records.items[place].record = cz_sim_copy(change.record->root);
    }
}

/* The oldest. One that only erases needs no room. */
static bool write_one(cz_disk *disk)
{
    cz_sim *sim = disk->sim;
    open_deposit *open = disk->open;
    const cz_deposit *deposit = open->deposit;
    if (hash_deposit(deposit) != open->hash) {
        ck_abort_msg("a deposit changed while it was being written");
    }
    disk->open = open->next;
    free(open);
    if (cz_sim_chance(sim, disk->fullness)) {
        disk->full_until = sim->now + disk->longest_write * cz_random_below(&sim->random, LONGEST_FULLNESS);
    }
    bool fails = false;
    for (size_t i = 0; i < deposit->changes.count; i++) {
        fails |= deposit->changes.items[i].record && sim->now <= disk->full_until;
    }
    for (size_t i = 0; i < deposit->changes.count; i++) {
        cz_change change = deposit->changes.items[i];
        cz_sim_trace(sim, "    the disk %s %s world %d, shelf %d, serial %lld", fails ? "fails to" : "does",
                     change.record ? "put" : "erase", (int)change.key.world, (int)change.key.shelf,
                     (long long)change.key.serial);
        const cz_pb_entry *entry = change.record ? change.record->record->entry : NULL;
        if (entry && entry->request->body_case == CZ_REQUEST(LEAVE_WORLD)) {
            disk->owed = fails;
        }
        if (!fails) {
            apply(disk, change);
        }
    }
    disk->failures += fails;
    return !fails;
}

static void finish_write(cz_sim *sim, const cz_sim_event *event)
{
    if (sim->coordinator && event->number == sim->starts) {
        static const cz_error full = {CZ_ERROR_IO, -1, "the disk is full"};
        cz_coordinator_kept(sim->coordinator, write_one(sim->disk) ? NULL : &full);
    }
}

static void keep(cz_sim *sim, const cz_deposit *deposit)
{
    cz_disk *disk = sim->disk;
    open_deposit **link = &disk->open;
    while (*link) {
        link = &(*link)->next;
    }
    *link = cz_sim_make(sizeof **link);
    **link = (open_deposit){NULL, deposit, hash_deposit(deposit)};
    disk->deposits++;
    disk->busy_until =
        fmax(disk->busy_until, sim->now) + cz_random_between(&sim->random, 0, disk->longest_write);
    cz_sim_schedule(sim,
                    (cz_sim_event){.time = disk->busy_until, .happen = finish_write, .number = sim->starts});
}

cz_disk *cz_disk_create(cz_sim *sim, double longest_write, double fullness)
{
    sim->disk = cz_sim_make(sizeof *sim->disk);
    *sim->disk = (cz_disk){sim, longest_write, fullness, .full_until = -1};
    sim->keep = keep;
    return sim->disk;
}

void cz_disk_interrupt(cz_disk *disk)
{
    while (disk->open && cz_sim_chance(disk->sim, 0.5)) {
        disk->torn_there += write_one(disk);
    }
    while (disk->open) {
        open_deposit *open = disk->open;
        disk->open = open->next;
        disk->torn_not_there++;
        free(open);
    }
}

void cz_disk_start_coordinator(cz_disk *disk)
{
    cz_sim *sim = disk->sim;
    cz_error error;
    cz_sim_start_coordinator(sim, cz_random_bits(&sim->random));
    for (size_t i = 0; i < disk->records.count; i++) {
        cz_message *record = cz_sim_copy(disk->records.items[i].record->root);
        cz_sim_require(cz_coordinator_recall(sim->coordinator, disk->records.items[i].key, record, &error),
                       &error);
        cz_message_release(record);
    }
    if (disk->open) {
        ck_abort_msg("the coordinator wrote before it had read the whole store");
    }
    cz_sim_require(cz_coordinator_resume(sim->coordinator, sim->now, GRACE_SECONDS, &error), &error);
}

void cz_disk_free(cz_disk *disk)
{
    for (size_t i = 0; disk && i < disk->records.count; i++) {
        cz_message_release(disk->records.items[i].record);
    }
    if (disk) {
        cz_array_free(&disk->records);
    }
    free(disk);
}
