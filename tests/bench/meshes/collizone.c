#include <collizone/shape.h>
#include <math.h>

#include "tests/bench/meshes/engine.h"

static cz_shape *shapes[2];

int engine_tree_kinds(void)
{
    return 1;
}

void engine_prepare(const cz_shape_def *meshes, mesh_question question, int tree_kind)
{
    (void)question;
    (void)tree_kind;
    for (int i = 0; i < 2; i++) {
        cz_shape_free(shapes[i]);
        bench_check(cz_shape_create(&meshes[i], &shapes[i], &bench_error));
    }
}

double engine_ask(mesh_question question, const cz_pose *pose)
{
    static const cz_pose origin = {.orientation[3] = 1};
    double answer;
    if (question == MESH_CONTACTS) {
        cz_report *report;
        bench_check(cz_shape_contacts(shapes[0], &origin, shapes[1], pose, 0, &report, &bench_error));
        answer = cz_report_count(report) ? cz_report_point_starts(report)[1] : 0;
        cz_report_free(report);
        return answer;
    }
    bench_check(cz_shape_clearance(shapes[0], &origin, shapes[1], pose,
                                   question == MESH_OVERLAP ? 0 : INFINITY, &answer, &bench_error));
    return question == MESH_OVERLAP ? answer == 0 : answer;
}
