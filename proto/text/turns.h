/* The ways in which a file may write an orientation. */
#ifndef CZ_PROTO_TEXT_TURNS_H
#define CZ_PROTO_TEXT_TURNS_H

#include "proto/text/values.h"

/* Whether it is the word "random". */
bool cz_turn_is_random(const cz_file_orientation *turn);

/* From a quaternion, or an axis and degrees. A NULL `turn` leaves `quaternion` as it is. `source` is the part
 * that has the key "orientation". */
cz_status cz_turn_read(cz_source source, const cz_file_orientation *turn, double *quaternion);

#endif
