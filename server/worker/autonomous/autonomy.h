/* What a share has for the autonomous clock. Bodies with one rate are a group, and step together. A step
 * takes them from its time to a period later, so a slow body's pose is ahead of a fast one's. The share's
 * tick counts this worker's steps. */
#ifndef CZ_WORKER_AUTONOMOUS_AUTONOMY_H
#define CZ_WORKER_AUTONOMOUS_AUTONOMY_H

#include "proto/settings.h"
#include "server/worker/autonomous/news.h"
#include "server/worker/share.h"

/* A dynamic partner as a group's own steps have left it, since it was last set by what its holder said. */
typedef struct cz_copy {
    cz_pose pose;
    cz_twist twist;
    double set_time;
} cz_copy;

typedef struct cz_copies {
    cz_id_map index_of_id;
    CZ_ARRAY(cz_copy) all;
} cz_copies;

typedef struct cz_group {
    double period;
    uint64_t steps;   /* its bodies' poses are those of this many periods from the start */
    cz_copies copies; /* of the partners that it has pushed */
} cz_group;

/* How a step treats a body: see partners.h. */
typedef enum cz_view {
    CZ_VIEW_FREE,
    CZ_VIEW_MOVING_WALL,
    CZ_VIEW_STILL_WALL,
    CZ_VIEWS
} cz_view;

/* A body's state before its latest, and the times of both. */
typedef struct cz_track {
    double time, earlier_time;
    cz_pose earlier_pose;
    cz_twist earlier_twist;
    uint64_t unwanted;         /* of a held body: the bits of its audience that go when it next moves */
    uint32_t movers[CZ_VIEWS]; /* in the step that is running */
} cz_track;

/* One message is on its way at a time, and what comes up meanwhile is merged into the next. */
typedef struct cz_neighbour {
    bool unacknowledged, greeted, heard;
    cz_message *waiting; /* for a command that its sender has had */
    cz_bits changed;     /* held bodies that it is to be told of */
    cz_words withdrawn, wanted, unwanted;
    cz_id_map asked; /* what is in `wanted` and `unwanted` */
} cz_neighbour;

typedef struct cz_autonomy {
    bool started, sat_out;
    double time, opened_time;
    uint32_t substeps;         /* in each dt */
    CZ_ARRAY(cz_group) groups; /* the first has the world's own period */
    bool regroup;
    CZ_ARRAY(cz_track) tracks; /* by slot */
    cz_bits unreported;        /* held bodies that have changed since the coordinator was told */
    cz_neighbour *neighbours;  /* by rank */
    uint32_t ranks;
    uint64_t strays;
    CZ_ARRAY(cz_bond) second_bonds; /* b's, where both bodies are here and in different groups */
    cz_grip_shelf second_grips;
    CZ_ARRAY(struct cz_standing) standings; /* by mover */
    cz_news news;
    double oldest_pose; /* the greatest age, in seconds, of a moving partner's pose that a step has used */
} cz_autonomy;

static inline double cz_body_period(const cz_share *share, const cz_body *body)
{
    return cz_settings_period(share->placement->settings, cz_body_matter(body)->rate);
}

static inline double cz_group_time(const cz_group *group)
{
    return (double)group->steps * group->period;
}

/* With substeps no longer than the world's, and so the same stiffness at every rate. */
cz_timing cz_autonomy_timing(const cz_share *share, double period);

/* Makes room for all slots. False when memory has run out. */
bool cz_autonomy_cover(cz_share *share);

/* When a held body has its pose. */
double cz_autonomy_time_of(const cz_share *share, uint32_t slot);

#endif
