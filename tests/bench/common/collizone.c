#include <collizone/service.h>

#include "tests/bench/common/program.h"

const char *bench_engine_version(void)
{
    return cz_version();
}
