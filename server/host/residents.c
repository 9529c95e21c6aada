#include "server/host/residents.h"

/* Set in residents' tickets and connections, and in no address or listener's count. */
#define MARK (UINT64_C(1) << 63)

typedef struct cz_stub {
    LIST_ENTRY(cz_stub) siblings;
    cz_resident *resident; /* NULL once nobody waits for the reply */
    uint64_t request_id;
} stub;

static const cz_error stopping = {CZ_ERROR_UNAVAILABLE, -1, "the service is stopping"};
static const cz_error no_memory = {CZ_ERROR_MEMORY, -1, "out of memory"};

cz_status cz_residents_note(cz_residents *residents, cz_resident *resident, uint64_t request_id,
                            uint64_t *ticket, cz_error *error)
{
    stub *noted = cz_allocate(1, sizeof *noted);
    CZ_NEED(noted);
    *noted = (stub){.resident = resident, .request_id = request_id};
    *ticket = (uintptr_t)noted | MARK;
    pthread_mutex_lock(&residents->lock);
    bool evicted = residents->evicted;
    if (!evicted) {
        LIST_INSERT_HEAD(&residents->open, noted, siblings);
        resident->connection = resident->connection ? resident->connection : ++residents->arrivals | MARK;
    }
    pthread_mutex_unlock(&residents->lock);
    if (evicted) {
        cz_free(noted);
        return cz_fail(error, stopping.code, "%s", stopping.message);
    }
    return CZ_OK;
}

bool cz_residents_answer(cz_residents *residents, uint64_t ticket, cz_message *reply)
{
    if (!(ticket & MARK)) {
        return false;
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the ticket was made from the stub. */
    stub *noted = (stub *)(uintptr_t)(ticket & ~MARK);
    pthread_mutex_lock(&residents->lock);
    LIST_REMOVE(noted, siblings);
    if (noted->resident) {
        noted->resident->answered(noted->resident, noted->request_id, reply, reply ? NULL : &no_memory);
    }
    pthread_mutex_unlock(&residents->lock);
    cz_free(noted);
    return true;
}

void cz_residents_forget(cz_residents *residents, const cz_resident *resident)
{
    pthread_mutex_lock(&residents->lock);
    for (stub *noted = LIST_FIRST(&residents->open); noted; noted = LIST_NEXT(noted, siblings)) {
        noted->resident = noted->resident == resident ? NULL : noted->resident;
    }
    pthread_mutex_unlock(&residents->lock);
}

void cz_residents_evict(cz_residents *residents)
{
    pthread_mutex_lock(&residents->lock);
    residents->evicted = true;
    for (stub *noted = LIST_FIRST(&residents->open); noted; noted = LIST_NEXT(noted, siblings)) {
        if (noted->resident) {
            noted->resident->answered(noted->resident, noted->request_id, NULL, &stopping);
        }
        noted->resident = NULL;
    }
    pthread_mutex_unlock(&residents->lock);
}

void cz_residents_free(cz_residents *residents)
{
    for (stub *noted = LIST_FIRST(&residents->open), *next = NULL; noted; noted = next) {
        next = LIST_NEXT(noted, siblings);
        cz_free(noted);
    }
}
