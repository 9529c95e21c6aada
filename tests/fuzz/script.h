/* Reads and runs a Script, against a coordinator and its workers on one thread. */
#ifndef CZ_TESTS_FUZZ_SCRIPT_H
#define CZ_TESTS_FUZZ_SCRIPT_H

#include "proto/message.h"
#include "tests/fuzz/script.pb-c.h"
#include "tests/fuzz/target.h"

typedef Collizone__Fuzz__Script cz_script;
typedef Collizone__Fuzz__Act cz_act;
typedef Collizone__Fuzz__Forgery cz_forgery;

/* Which of a script's faults are carried out. */
typedef enum cz_faults {
    CZ_NO_FAULTS, /* and so the service's own parts must never find fault with one another */
    CZ_FORGED_NOTES,
    CZ_FORGED_ARCHIVES
} cz_faults;

/* The bytes are YAML if they start with '#', as seeds do, and otherwise packed. NULL if they are no Script.
 */
cz_message *cz_script_read(const uint8_t *bytes, size_t size);

/* True if the bytes are a Script, and none of its requests was refused. */
bool cz_script_run(const uint8_t *bytes, size_t size, cz_faults faults);

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

/* Each target defines this: the part of a script that a change should be aimed at. */
ProtobufCMessage *cz_script_aim(cz_message *script, uint64_t seed);

#endif
