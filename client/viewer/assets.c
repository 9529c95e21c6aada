#include "client/viewer/assets.h"

#define DEFINE_ASSET(name, path, file, type)                                                                 \
    __asm__(".pushsection .rodata\n"                                                                         \
            ".globl cz_asset_" #name ", cz_asset_end_" #name "\n"                                            \
            "cz_asset_" #name ": .incbin \"" CZ_VIEWER_ASSETS "/" file "\"\n"                                \
            "cz_asset_end_" #name ":\n"                                                                      \
            ".popsection");                                                                                  \
    extern const char cz_asset_##name[], cz_asset_end_##name[];                                              \
    void cz_asset_answer_##name(void *context, cz_http_call *call)                                           \
    {                                                                                                        \
        (void)context;                                                                                       \
        cz_http_reply(call, CZ_HTTP_OK, type, cz_asset_##name,                                               \
                      (uintptr_t)cz_asset_end_##name - (uintptr_t)cz_asset_##name);                          \
    }

CZ_EACH_ASSET(DEFINE_ASSET)
