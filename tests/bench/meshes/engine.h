/* What each library gives the benchmark of meshes. The first mesh stands at the origin. */
#ifndef CZ_TESTS_BENCH_MESHES_ENGINE_H
#define CZ_TESTS_BENCH_MESHES_ENGINE_H

#include "tests/bench/common/program.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum mesh_question {
    MESH_OVERLAP,  /* 1 or 0 */
    MESH_DISTANCE, /* 0 for an overlap */
    MESH_CONTACTS, /* how many pairs of triangles overlap, each with its point, normal and depth */
    MESH_QUESTIONS
} mesh_question;

/* A peer has several kinds of tree, and its quickest counts. */
int engine_tree_kinds(void);

/* Replaces the two meshes. */
void engine_prepare(const cz_shape_def *meshes, mesh_question question, int tree_kind);

double engine_ask(mesh_question question, const cz_pose *pose);

#ifdef __cplusplus
}
#endif

#endif
