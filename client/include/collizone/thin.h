/* Cables and cloth. A dynamic body whose shape is one is *thin*: the world moves its vertices, which
 * cz_bodies_vertices gives, and leaves its pose as it is. */
#ifndef COLLIZONE_THIN_H
#define COLLIZONE_THIN_H

#include <collizone/world.h>

#ifdef __cplusplus
extern "C" {
#endif

CZ_API void cz_fabric_def_init(cz_fabric_def *def, size_t size);

/* Columns with a row for each vertex that is to be held. Any but `ids` and `vertices` may be NULL. */
typedef struct cz_pin_def {
    size_t struct_size;
    size_t count;
    const cz_id *ids; /* of cables or cloths; they may repeat */
    const uint32_t *vertices;
    const cz_id *anchors; /* the body that the vertex goes with, or 0, the default, for the world */
    const double *points; /* 3 a pin, in the anchor's frame; by default where the vertex is */
    /* For an anchor that is a cable or a cloth: its vertex that this one is sewn to. Else CZ_NO_FEATURE. */
    const uint32_t *anchor_vertices;
    bool driven; /* the edit is motion, like a move: it does not wait for a service's disk */
} cz_pin_def;

CZ_API void cz_pin_def_init(cz_pin_def *def, size_t size);

/* A vertex goes to its point in the course of the tick, so pinning it again on each tick drives it. A pin
 * lasts until it is released, its body has another shape, or its anchor is removed. */
CZ_API cz_status cz_bodies_pin(cz_world *world, const cz_pin_def *pins, cz_error *error);

/* It reads only the ids and the vertices. One that has no pin is left as it is. */
CZ_API cz_status cz_bodies_unpin(cz_world *world, const cz_pin_def *pins, cz_error *error);

/* The thin bodies of whose step on this tick there is something to say, in order of id. Where one is crossed
 * or unresolved, the last two have its vertex there and the body that it meets, which may be itself.
 * Otherwise, and where the trouble is that of another body in its solve, they have CZ_NO_FEATURE and 0. */
CZ_API size_t cz_report_notice_count(const cz_report *report);
CZ_API const cz_id *cz_report_notice_ids(const cz_report *report);
CZ_API const uint32_t *cz_report_notice_flags(const cz_report *report);
CZ_API const uint32_t *cz_report_notice_vertices(const cz_report *report);
CZ_API const cz_id *cz_report_notice_others(const cz_report *report);

#ifdef __cplusplus
}
#endif

#endif
