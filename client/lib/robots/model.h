/* The inside of a model. */
#ifndef CZ_CLIENT_LIB_ROBOTS_MODEL_H
#define CZ_CLIENT_LIB_ROBOTS_MODEL_H

#include <collizone/robot.h>

#include "client/lib/defs.h"
#include "proto/message.h"
#include "server/collision/linkage/joints.h"

/* Radians or metres. A limit that was logged as a float, or to six decimals, is still within itself. */
#define CZ_LIMIT_SLACK 1e-6

struct cz_model {
    atomic_uint references;
    cz_message *store; /* owns all that the rest points to */
    size_t link_count, joint_count;
    cz_model_link_def *links;
    cz_joint *joints; /* one for each link. A column is the index in a configuration */
    uint32_t *welds;  /* for each link: the last at or above it whose joint is not fixed, or CZ_NO_LINK */
    uint32_t *joint_links;
    double *rest;
    cz_indices ignored;
};

cz_model *cz_model_retain(const cz_model *model);

/* Lists the ignored pairs, from checked ones and the links. False when memory has run out. */
bool cz_model_find_ignored(cz_model *model, const uint32_t *given, size_t given_count);

/* A copy of the model's joints, with the robot's pose in the origins of the first. */
void cz_model_mount(const cz_model *model, const cz_pose *pose, cz_joint *joints);

static inline bool cz_link_allows(const cz_model_link_def *link, double value)
{
    return value >= link->lower - CZ_LIMIT_SLACK && value <= link->upper + CZ_LIMIT_SLACK &&
           fabs(value) <= CZ_MAX_MAGNITUDE;
}

/* Says why it does not. */
cz_status cz_link_refuse(const cz_model_link_def *link, double value, size_t index, cz_error *error);

#endif
