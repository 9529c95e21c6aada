/* Random messages of any type in the schema. */
#ifndef CZ_TESTS_NET_DRAW_H
#define CZ_TESTS_NET_DRAW_H

#include "proto/message.h"
#include "tests/support/random.h"

/* One column in twenty has so many values, which is enough to be lent or spooled. */
enum {
    CZ_TEST_LONG_COLUMN = 33000
};

ProtobufCMessage *cz_test_draw_part(cz_random *random, cz_message *message,
                                    const ProtobufCMessageDescriptor *type);

#endif
