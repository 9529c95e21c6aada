/* Clients' requests, in sequence, to a coordinator with workers. */
#include "tests/fuzz/script.h"

bool cz_fuzz_run(const uint8_t *bytes, size_t size)
{
    return cz_script_run(bytes, size, CZ_NO_FAULTS);
}

ProtobufCMessage *cz_script_aim(cz_message *script, uint64_t seed)
{
    (void)seed;
    return script->root;
}
