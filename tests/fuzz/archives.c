/* Archives that are damaged between their export and their import, and whose worlds are then used. */
#include "tests/fuzz/script.h"
#include "tests/support/random.h"

enum {
    MOST_CHANGES = 6
};

bool cz_fuzz_run(const uint8_t *bytes, size_t size)
{
    return cz_script_run(bytes, size, CZ_FORGED_ARCHIVES);
}

static cz_act *find_import(const cz_script *script)
{
    for (size_t i = 0; i < script->n_acts; i++) {
        const cz_pb_request *request = script->acts[i]->request;
        if (request && request->body_case == CZ_REQUEST(IMPORT_WORLD)) {
            return script->acts[i];
        }
    }
    return NULL;
}

/* Mostly one more change to the archive, on top of some of those that it has. */
ProtobufCMessage *cz_script_aim(cz_message *script, uint64_t seed)
{
    cz_random random = {seed};
    cz_act *act = find_import((const cz_script *)script->root);
    if (!act || cz_random_below(&random, 8) == 0) {
        return script->root;
    }
    const cz_forgery *old = act->forgery;
    act->forgery = cz_message_part(script, &collizone__fuzz__forgery__descriptor);
    CZ_FUZZ_REQUIRE(CZ_ROOM(script, act->forgery, changes, MOST_CHANGES));
    size_t kept = cz_random_below(&random, MOST_CHANGES);
    for (size_t i = 0; old && i < old->n_changes && i < kept; i++) {
        CZ_PUT(act->forgery, changes, old->changes[i]);
    }
    CZ_PUT(act->forgery, changes, cz_random_bits(&random));
    return cz_message_part(script, cz_pb_nothing_type);
}
