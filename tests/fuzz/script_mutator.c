#include "proto/text/text.h"
#include "tests/fuzz/mutate.h"
#include "tests/fuzz/script.h"
#include "tests/support/random.h"

enum {
    MOST_CHANGES = 3
};

cz_message *cz_script_read(const uint8_t *bytes, size_t size)
{
    const ProtobufCMessageDescriptor *type = &collizone__fuzz__script__descriptor;
    cz_message *script = NULL;
    if (size == 0 || bytes[0] != '#') {
        return cz_message_unpack(type, bytes, size, &script, NULL) == CZ_OK ? script : NULL;
    }
    cz_error error;
    if (cz_text_read_yaml((const char *)bytes, size, "script", type, &script, &error) != CZ_OK) {
        return NULL;
    }
    cz_message *unshared = cz_fuzz_copy(script->root);
    cz_message_release(script);
    return unshared;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    cz_message *script = cz_script_read(bytes, size);
    if (!script) {
        return 0;
    }
    cz_random random = {seed};
    ProtobufCMessage *root = script->root;
    for (uint32_t left = 1 + cz_random_below(&random, MOST_CHANGES); left > 0; left--) {
        script->root = cz_script_aim(script, cz_random_bits(&random));
        cz_fuzz_mutate(script, cz_random_bits(&random));
        script->root = root;
    }
    size = protobuf_c_message_get_packed_size(root) <= room ? protobuf_c_message_pack(root, bytes) : size;
    cz_message_release(script);
    return size;
}
