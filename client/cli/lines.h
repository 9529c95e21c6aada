/* Contacts and poses as JSON Lines. */
#ifndef CZ_CLI_LINES_H
#define CZ_CLI_LINES_H

#include <collizone/results.h>

#include "client/cli/output.h"

void cz_write_contacts(cz_output *output, const cz_report *report);
void cz_write_poses(cz_output *output, const cz_bodies *bodies);

/* Ends a row's object, marked if it did not converge. */
void cz_write_row_end(cz_output *output, const cz_report *report, size_t row);

#endif
