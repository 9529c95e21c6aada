/* Hashes by which two runs are compared. */
#ifndef CZ_TESTS_SIM_HASHES_H
#define CZ_TESTS_SIM_HASHES_H

#include <collizone/collizone.h>

struct cz_share;
struct cz_sim;

/* Of the bodies that it holds and its pairs. The sum over a world's shares does not depend on who has what.
 */
uint64_t cz_sim_hash_share(const struct cz_share *share);

/* Settles, and gives that sum. */
uint64_t cz_sim_hash_state(struct cz_sim *sim, uint64_t world);

uint64_t cz_sim_hash_report(const cz_report *report);

/* Of the rows that begin and end. */
uint64_t cz_sim_hash_changes(const cz_report *report);

#endif
