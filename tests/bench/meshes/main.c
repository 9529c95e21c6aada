/* Two meshes at random poses: meshes_ENGINE A B SCALE POSES SEED [POSE...]. B is scaled, and its middle goes
 * anywhere in A's box, grown by a third of B's diagonal. It prints each question's time and answers. Given
 * the indices of some poses, it tests every pair of triangles at those instead. */
#include <collizone/scene.h>

#include "tests/bench/meshes/engine.h"
#include "tests/support/every_pair.h"
#include "tests/support/random.h"

enum {
    FIXED_ARGUMENTS = 6,
    /* The quickest questions are asked again until they have taken this long. */
    LEAST_MS = 100
};

static cz_shape_def load(const char *path, double scale, cz_vec3 *low, cz_vec3 *high)
{
    cz_mesh *mesh;
    bench_check(cz_mesh_load(path, &mesh, &bench_error));
    size_t count = cz_mesh_vertex_count(mesh);
    double *vertices = bench_allocate(3 * count, sizeof *vertices);
    double ends[2][3] = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t i = 0; i < 3 * count; i++) {
        vertices[i] = scale * cz_mesh_vertices(mesh)[i];
        ends[0][i % 3] = fmin(ends[0][i % 3], vertices[i]);
        ends[1][i % 3] = fmax(ends[1][i % 3], vertices[i]);
    }
    *low = cz_vec3_load(ends[0]);
    *high = cz_vec3_load(ends[1]);
    return (cz_shape_def){.struct_size = sizeof(cz_shape_def),
                          .type = CZ_SHAPE_MESH,
                          .vertices = vertices,
                          .vertex_count = count,
                          .triangles = cz_mesh_triangles(mesh),
                          .triangle_count = cz_mesh_triangle_count(mesh)};
}

static cz_pose draw_pose(cz_random *random, const cz_vec3 *lows, const cz_vec3 *highs)
{
    cz_pose pose;
    cz_random_unit(random, pose.orientation, 4);
    cz_mat3 rotation = cz_mat3_of_quaternion(pose.orientation);
    cz_vec3 middle = cz_rotate(&rotation, cz_scale(cz_add(lows[1], highs[1]), 0.5));
    double room = cz_length(cz_sub(highs[1], lows[1])) / 3;
    pose.position[0] = cz_random_between(random, lows->x - room, highs->x + room) - middle.x;
    pose.position[1] = cz_random_between(random, lows->y - room, highs->y + room) - middle.y;
    pose.position[2] = cz_random_between(random, lows->z - room, highs->z + room) - middle.z;
    return pose;
}

static void time_question(const cz_shape_def *meshes, mesh_question question, const cz_pose *poses,
                          size_t count)
{
    static const char *const names[MESH_QUESTIONS] = {"overlap", "distance", "contacts"};
    double *answers = bench_allocate(count, sizeof *answers);
    double least = INFINITY;
    for (int kind = 0; kind < engine_tree_kinds(); kind++) {
        engine_prepare(meshes, question, kind);
        double first = bench_cpu_ms();
        do {
            double start = bench_cpu_ms();
            for (size_t i = 0; i < count; i++) {
                answers[i] = engine_ask(question, &poses[i]);
            }
            least = fmin(least, bench_cpu_ms() - start);
        } while (bench_cpu_ms() < first + LEAST_MS);
    }
    printf(", \"%s\": {\"us\": %.6g, \"answers\": ", names[question], 1000 * least / (double)count);
    bench_print_numbers(answers, count);
    printf("}");
    free(answers);
}

static void settle(const cz_shape_def *meshes, const cz_pose *pose)
{
    placed_mesh a = place_mesh(&meshes[0], &(cz_pose){.orientation[3] = 1});
    placed_mesh b = place_mesh(&meshes[1], pose);
    double distance = every_pair_distance(a, b);
    bool enclosed = distance > 0 && (winds_around_a_corner(a, b) || winds_around_a_corner(b, a));
    printf("{\"distance\": %.17g, \"enclosed\": %s}", distance, enclosed ? "true" : "false");
    free(a.triangles);
    free(b.triangles);
}

int main(int argc, char **argv)
{
    if (argc < FIXED_ARGUMENTS) {
        bench_fail("usage: %s A B SCALE POSES SEED [POSE...]", argv[0]);
    }
    cz_vec3 lows[2];
    cz_vec3 highs[2];
    cz_shape_def meshes[2] = {load(argv[1], 1, &lows[0], &highs[0]),
                              load(argv[2], bench_read_number("SCALE", argv[3]), &lows[1], &highs[1])};
    size_t count = bench_read_number("POSES", argv[4]);
    cz_random random = {bench_read_number("SEED", argv[5])};
    cz_pose *poses = bench_allocate(count, sizeof *poses);
    for (size_t i = 0; i < count; i++) {
        poses[i] = draw_pose(&random, lows, highs);
    }
    printf("{\"size\": %.17g, \"triangles\": [%zu, %zu], \"settled\": [",
           cz_length(cz_sub(highs[0], lows[0])), meshes[0].triangle_count, meshes[1].triangle_count);
    for (int i = FIXED_ARGUMENTS; i < argc; i++) {
        size_t index = strtoul(argv[i], NULL, 10);
        if (index >= count) {
            bench_fail("there is no pose %s", argv[i]);
        }
        printf("%s", i > FIXED_ARGUMENTS ? ", " : "");
        settle(meshes, &poses[index]);
    }
    printf("]");
    for (int question = 0; argc == FIXED_ARGUMENTS && question < MESH_QUESTIONS; question++) {
        time_question(meshes, (mesh_question)question, poses, count);
    }
    printf("}\n");
    free(poses);
    return 0;
}
