#include "server/dynamics/rigid/grip.h"

#include <string.h>

cz_grips *cz_grips_own(cz_grip_shelf *shelf, uint32_t index)
{
    while (shelf->count <= index) {
        if (!cz_array_push(shelf, (cz_grips){0})) {
            return NULL;
        }
    }
    return &shelf->items[index];
}

void cz_grip_shelf_free(cz_grip_shelf *shelf)
{
    for (uint32_t i = 0; i < shelf->count; i++) {
        cz_grips_forget(shelf, i);
    }
    cz_array_free(shelf);
}

const cz_grip *cz_grips_nearest(const cz_grips *grips, cz_vec3 normal, cz_vec3 place)
{
    const cz_grip *nearest = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < grips->count; i++) {
        const cz_grip *grip = &grips->items[i];
        double contrast = cz_site_contrast(normal, place, grip->normal, grip->place);
        if (grip->portion > 0 && contrast < least && cz_dot(normal, grip->normal) > CZ_ALIKE_NORMALS) {
            nearest = grip;
            least = contrast;
        }
    }
    return nearest;
}

void cz_grip_settle(cz_grip *grip, double landed, cz_bond *whole)
{
    grip->time = landed < CZ_OUT_OF_REACH ? landed : grip->time;
    if (grip->bond.pressed > 0) {
        grip->bond.force /= grip->portion;
        grip->bond.load /= grip->portion;
        /* A convex pair that has met goes on with one spring, and from this. */
        if (whole->pressed == 0) {
            memcpy(whole, &grip->bond, offsetof(cz_bond, mean_force));
        }
    }
    whole->mean_force = cz_add(whole->mean_force, grip->bond.mean_force);
    whole->near = 1;
}

const cz_grip *cz_grips_first_touch(const cz_grips *grips)
{
    const cz_grip *first = NULL;
    for (size_t i = 0; i < grips->count; i++) {
        const cz_grip *grip = &grips->items[i];
        if (!cz_vec3_is_zero(grip->bond.mean_force) && (!first || grip->time < first->time)) {
            first = grip;
        }
    }
    return first;
}
