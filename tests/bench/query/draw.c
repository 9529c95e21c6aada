/* Writes the queries' poses: random orientations, far apart in a random direction, and then brought together
 * along the line between the nearest points. */
#include <collizone/shape.h>
#include <stdlib.h>

#include "server/base/vec3.h"
#include "tests/bench/common/program.h"
#include "tests/bench/query/cases.h"
#include "tests/support/random.h"

#define START_APART 1.5 /* between the origins, which is more than any two of the shapes reach */

static void draw_poses(query_case *query, cz_random *random)
{
    cz_shape *shapes[2] = {NULL, NULL};
    bench_check(cz_shape_create(&query->shapes[0], &shapes[0], &bench_error));
    bench_check(cz_shape_create(&query->shapes[1], &shapes[1], &bench_error));
    for (size_t i = 0; i < QUERY_POSES; i++) {
        cz_pose *poses = query->poses[i];
        double direction[3];
        cz_random_unit(random, direction, 3);
        cz_random_unit(random, poses[0].orientation, 4);
        cz_random_unit(random, poses[1].orientation, 4);
        cz_vec3_store(poses[1].position, cz_scale(cz_vec3_load(direction), START_APART));
        cz_contact contact;
        bench_check(cz_shape_contact(shapes[0], &poses[0], shapes[1], &poses[1], &contact, &bench_error));
        for (size_t axis = 0; axis < 3; axis++) {
            poses[1].position[axis] += (query->distance - contact.distance) * contact.normal[axis];
        }
    }
    cz_shape_free(shapes[0]);
    cz_shape_free(shapes[1]);
}

int main(int count, char **arguments)
{
    if (count < 2 || count > 3) {
        bench_fail("expected FILE [SEED]");
    }
    cz_random random = {count > 2 ? bench_read_number("SEED", arguments[2]) : 1};
    bench_file file = bench_open(arguments[1], "wb");
    for (size_t i = 0; i < QUERY_CASES; i++) {
        query_case *query = query_case_create(i);
        draw_poses(query, &random);
        bench_write(file, query->poses, 1, sizeof query->poses);
        query_case_free(query);
    }
    bench_close(file);
    return EXIT_SUCCESS;
}
