/* Two meshes in one frame, of which the first deforms, and perhaps the second. Each engine has a driver. */
#ifndef CZ_TESTS_BENCH_DEFORMING_ENGINE_H
#define CZ_TESTS_BENCH_DEFORMING_ENGINE_H

#include <collizone/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct deforming_pair deforming_pair;

/* The ways in which the engine can do it, and then NULL. */
extern const char *const deforming_ways[];

deforming_pair *deforming_create(int way, const cz_shape_def meshes[2], bool both_deform);
void deforming_refit(deforming_pair *pair, int side, const double *vertices);

/* Finds the contact of each two triangles that cross. Returns how many there are, and adds their keys. */
size_t deforming_collide(deforming_pair *pair, uint64_t *keys);

void deforming_free(deforming_pair *pair);

static inline uint64_t deforming_key(uint64_t first, uint64_t second)
{
    uint64_t mixed = (first << 32 | second) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed ^ mixed >> 29;
}

#ifdef __cplusplus
}
#endif

#endif
