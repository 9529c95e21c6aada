/* What FCL and Coal have alike. */
#ifndef CZ_TESTS_BENCH_MESHES_PEER_HPP
#define CZ_TESTS_BENCH_MESHES_PEER_HPP

#include "tests/bench/meshes/engine.h"
#include "tests/bench/peers/primitives.hpp"

constexpr size_t MOST_CONTACTS = 100000;

/* OBBRSS, and the plain volume that suits the question: OBB for overlaps, and RSS for distances. */
int engine_tree_kinds()
{
    return 2;
}

#endif
