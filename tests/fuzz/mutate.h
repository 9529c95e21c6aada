/* Changes a message by its descriptors, so that it still decodes and often still passes its validator. */
#ifndef CZ_TESTS_FUZZ_MUTATE_H
#define CZ_TESTS_FUZZ_MUTATE_H

#include "proto/message.h"

/* One small change, which depends only on the seed and the message. The message must own all its memory. */
void cz_fuzz_mutate(cz_message *message, uint64_t seed);

/* A copy that owns all its memory, as after a network. */
cz_message *cz_fuzz_copy(const ProtobufCMessage *root);

#endif
