/* Contacts, loads and poses as JSON Lines. */
#ifndef CZ_CLI_LINES_H
#define CZ_CLI_LINES_H

#include <collizone/world.h>

#include "client/cli/output.h"

/* `world` is the report's: on the autonomous clock, lines have their time. */
void cz_write_contacts(cz_output *output, const cz_world *world, const cz_report *report);
void cz_write_loads(cz_output *output, const cz_world *world, const cz_report *report);
void cz_write_poses(cz_output *output, const cz_bodies *bodies);
void cz_write_timed_poses(cz_output *output, const cz_bodies *bodies, double time);

/* A point's triangles or parts, in a row with CZ_CONTACT_SITES. */
void cz_write_features(cz_output *output, const cz_report *report, size_t point);

/* Ends a row's object, with the marks that its flags call for. */
void cz_write_row_end(cz_output *output, const cz_report *report, size_t row);

#endif
