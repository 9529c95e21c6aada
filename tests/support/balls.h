/* Small worlds of balls of radius 0.5 on the x axis, for tests of the library and the service. */
#ifndef CZ_TESTS_SUPPORT_BALLS_H
#define CZ_TESTS_SUPPORT_BALLS_H

#include <collizone/collizone.h>
#include <string.h>

#include "tests/support/test.h"

static inline cz_shape_def cz_test_shape(cz_shape_type type)
{
    cz_shape_def def;
    cz_shape_def_init(&def, sizeof def);
    def.type = type;
    def.radius = 0.5;
    return def;
}

static inline cz_id cz_test_add_shape(cz_world *world, cz_shape_type type)
{
    cz_error error;
    cz_shape_def def = cz_test_shape(type);
    cz_id id = 0;
    ck_assert_ok(cz_shapes_add(world, &def, 1, sizeof def, &id, &error));
    return id;
}

static inline cz_body_def cz_test_body(cz_id shape, cz_id id, double x)
{
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    def.id = id;
    def.shape = shape;
    def.pose.position[0] = x;
    return def;
}

static inline cz_status cz_test_add(cz_world *world, cz_body_def def, cz_error *error)
{
    return cz_bodies_add(world, &def, 1, sizeof def, NULL, error);
}

static inline cz_status cz_test_move(cz_world *world, cz_id id, double x, cz_error *error)
{
    cz_move_def moves;
    cz_move_def_init(&moves, sizeof moves);
    moves.count = 1;
    moves.ids = &id;
    moves.positions = (double[]){x, 0, 0};
    return cz_bodies_move(world, &moves, error);
}

/* Checks that the report has one row, and frees it. */
static inline void cz_test_expect_row(cz_report *report, cz_id a, cz_id b, cz_event event)
{
    ck_assert_uint_eq(cz_report_count(report), 1);
    ck_assert_uint_eq(cz_report_a(report)[0], a);
    ck_assert_uint_eq(cz_report_b(report)[0], b);
    ck_assert_uint_eq(cz_report_events(report)[0], event);
    cz_report_free(report);
}

#endif
