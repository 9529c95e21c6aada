/* Notes that are damaged on their way to a worker or to the coordinator, in a service that is running. */
#include "tests/fuzz/script.h"
#include "tests/support/random.h"

enum {
    MOST_SKIPPED = 64
};

bool cz_fuzz_run(const uint8_t *bytes, size_t size)
{
    return cz_script_run(bytes, size, CZ_FORGED_NOTES);
}

/* Mostly a new forgery, since most of a script's other changes only make a request fail. */
ProtobufCMessage *cz_script_aim(cz_message *script, uint64_t seed)
{
    const cz_script *root = (const cz_script *)script->root;
    cz_random random = {seed};
    if (root->n_acts == 0 || cz_random_below(&random, 8) == 0) {
        return script->root;
    }
    cz_act *act = root->acts[cz_random_below(&random, (uint32_t)root->n_acts)];
    if (!act->forgery || cz_random_below(&random, 2)) {
        act->forgery = cz_message_part(script, &collizone__fuzz__forgery__descriptor);
        CZ_SET(act->forgery, skip, cz_random_below(&random, 1 + cz_random_below(&random, MOST_SKIPPED)));
        uint64_t change = cz_random_bits(&random);
        CZ_FUZZ_REQUIRE(CZ_COPY(script, act->forgery, changes, &change, 1));
        return cz_message_part(script, cz_pb_nothing_type);
    }
    return &act->forgery->base;
}
