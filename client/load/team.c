#include "client/load/team.h"

#include <inttypes.h>
#include <time.h>

static void release(cz_load_team *team)
{
    team->waiting = 0;
    team->round++;
    pthread_cond_broadcast(&team->for_clients);
}

bool cz_load_team_meet(cz_load_team *team, bool for_leader)
{
    pthread_mutex_lock(&team->lock);
    uint64_t round = team->round;
    if (++team->waiting == team->plan->scenario.clients) {
        if (for_leader) {
            pthread_cond_signal(&team->for_leader);
        } else {
            release(team);
        }
    }
    while (team->round == round && !team->stopped) {
        pthread_cond_wait(&team->for_clients, &team->lock);
    }
    pthread_mutex_unlock(&team->lock);
    return !team->stopped;
}

static bool is_gathered(const cz_load_team *team)
{
    return team->stopped || team->waiting == team->plan->scenario.clients;
}

bool cz_load_team_gather(cz_load_team *team)
{
    const long second = 1000 * 1000 * 1000;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += (long)(CZ_LOAD_GLANCE_SECONDS * (double)second);
    until.tv_sec += until.tv_nsec / second;
    until.tv_nsec %= second;
    pthread_mutex_lock(&team->lock);
    if (!is_gathered(team)) {
        pthread_cond_timedwait(&team->for_leader, &team->lock, &until);
    }
    bool gathered = is_gathered(team);
    pthread_mutex_unlock(&team->lock);
    return gathered;
}

void cz_load_team_release(cz_load_team *team)
{
    pthread_mutex_lock(&team->lock);
    release(team);
    pthread_mutex_unlock(&team->lock);
}

void cz_load_team_stop(cz_load_team *team, const char *who, const cz_error *error)
{
    pthread_mutex_lock(&team->lock);
    if (error && !team->stopped) {
        cz_load_faults_add(&team->result->errors, "%s: %s", who, error->message);
    }
    team->stopped = true;
    pthread_cond_broadcast(&team->for_clients);
    pthread_cond_signal(&team->for_leader);
    pthread_mutex_unlock(&team->lock);
}

bool cz_load_team_compare(cz_load_team *team, uint64_t client, uint64_t tick, uint64_t digest)
{
    uint64_t first = 0;
    if (!atomic_compare_exchange_strong(team->digests + tick, &first, digest) && first != digest) {
        pthread_mutex_lock(&team->lock);
        cz_load_faults_add(&team->result->verdict.mismatches,
                           "tick %" PRIu64 ": client %" PRIu64
                           " has another report than the first to get one",
                           tick, client + 1);
        pthread_mutex_unlock(&team->lock);
    }
    return first == 0;
}

void cz_load_team_await_dismissal(cz_load_team *team)
{
    pthread_mutex_lock(&team->lock);
    while (!team->dismissed) {
        pthread_cond_wait(&team->for_clients, &team->lock);
    }
    pthread_mutex_unlock(&team->lock);
}

void cz_load_team_dismiss(cz_load_team *team)
{
    pthread_mutex_lock(&team->lock);
    team->dismissed = true;
    pthread_cond_broadcast(&team->for_clients);
    pthread_mutex_unlock(&team->lock);
}
