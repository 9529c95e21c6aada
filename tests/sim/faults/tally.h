/* What the seeded trials have been through, to show that they reach what they are meant to. */
#ifndef CZ_TESTS_SIM_FAULTS_TALLY_H
#define CZ_TESTS_SIM_FAULTS_TALLY_H

#include <stddef.h>

/* clang-format off */
/* When a blow falls: as a note of that kind arrives. The phases come first, in their own order. */
#define CZ_MOMENTS(X)                                                                                        \
    X(IN_BOUNDS)                                                                                             \
    X(IN_OVERLAPS)                                                                                           \
    X(IN_QUERIES) X(IN_WAKING) X(IN_CONTACTS) X(IN_SUBSTEP) X(IN_MIGRATION) X(WITH_MIGRANTS) X(AT_STEP)      \
        X(AT_INSTALMENT) X(AT_FINDINGS) X(AT_SHAPES) X(IN_CHECKPOINT) X(IN_READ) X(IN_SEARCH) X(IN_DRAIN)    \
            X(IN_NEW_EPOCH) X(IN_RECOVERY) X(IN_REPLAY)

#define CZ_BLOWS(X)                                                                                          \
    X(CRASH) X(QUIT) X(FREEZE) X(ISOLATION) X(ONE_WAY_CUT) X(CUT_BETWEEN_WORKERS) X(BLACKOUT) X(HICCUP)

#define CZ_OTHER_COUNTS(X)                                                                                   \
    X(TWO_AT_ONCE)                                                                                           \
    X(WAITED_FOR_A_WORKER)                                                                                   \
    X(DRAINS) X(EVICTIONS) X(EVICTED_FOR_A_PEER) X(REJOINS) X(NOTES_FROM_THE_EVICTED) X(FRAMES_LOST)         \
        X(FRAMES_REPEATED) X(CLIENT_DROPS) X(REPLIES_REPEATED) X(RECOVERIES) X(REPLAYED_TICKS)               \
            X(REALTIME_RECOVERIES) X(AUTONOMOUS_REWINDS) X(RECOVERIES_OF_SEVERAL) X(RESTORED_ASLEEP)         \
                X(REPLAYED_IDS_ADDED_AGAIN) X(REPLAYED_REMOVED_SHAPES) X(REPLAYED_SCHEDULED_EDITS)           \
                    X(SCHEDULED_REFUSALS) X(SAME_REPLIES) X(SAME_REPORTS) X(SAME_REALTIME_REPORTS)           \
                        X(SAME_STATES) X(SAME_STATES_IN_REPLAY)

#define CZ_STORE_COUNTS(X)                                                                                   \
    X(COORDINATOR_CRASHES)                                                                                   \
    X(CRASHES_IN_RECOVERY) X(CRASHES_SOON_AFTER_A_START) X(CLEAN_STOPS) X(DEPOSITS_TORN_AND_THERE)           \
        X(DEPOSITS_TORN_AND_GONE) X(REFUSED_FOR_A_FULL_DISK) X(REPLIES_RECALLED) X(DRIVERS_REWOUND)          \
            X(SUBSCRIBERS_REWOUND) X(MOTION_SENT_AGAIN) X(TRANSPLANTS) X(SAME_REPORTS_FROM_TAPE)
/* clang-format on */

#define CZ_ALL_COUNTS(X) CZ_MOMENTS(X) CZ_BLOWS(X) CZ_OTHER_COUNTS(X) CZ_STORE_COUNTS(X)

#define CZ_COUNT_NAME(name) CZ_##name,
typedef enum cz_count {
    CZ_ALL_COUNTS(CZ_COUNT_NAME) CZ_COUNTS,
    CZ_MOMENT_COUNT = CZ_CRASH
} cz_count;

typedef struct cz_tally {
    size_t of[CZ_COUNTS];
} cz_tally;

static inline const char *cz_count_name(cz_count count)
{
#define CZ_COUNT_TEXT(name) #name,
    static const char *const names[] = {CZ_ALL_COUNTS(CZ_COUNT_TEXT)};
    return names[count];
}

#endif
