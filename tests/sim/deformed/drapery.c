#include "tests/sim/deformed/drapery.h"

#define RIPPLE_WAVES 6

cz_body_def cz_lab_mesh(cz_lab *lab, cz_shape_def shape, cz_vec3 position)
{
    cz_error error;
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    ck_assert_ok(cz_shapes_add(lab->world, &shape, 1, sizeof shape, &def.shape, &error));
    cz_vec3_store(def.pose.position, position);
    return def;
}

cz_status cz_lab_try_to_deform(const cz_lab *lab, cz_id id, const double *vertices, size_t count,
                               cz_error *error)
{
    cz_deform_def def;
    cz_deform_def_init(&def, sizeof def);
    def.count = 1;
    def.ids = &id;
    def.vertex_counts = &count;
    def.vertices = vertices;
    return cz_bodies_deform(lab->world, &def, error);
}

static void deform(const cz_lab *lab, cz_id id, const cz_soup *soup, double ripple, double phase, double rise)
{
    cz_error error;
    double *vertices = cz_sim_make(3 * soup->vertex_count * sizeof *vertices);
    cz_soup_ripple(soup, ripple, RIPPLE_WAVES, phase, vertices);
    for (size_t i = 0; i < soup->vertex_count; i++) {
        vertices[3 * i + 2] += rise;
    }
    ck_assert_ok(cz_lab_try_to_deform(lab, id, vertices, soup->vertex_count, &error));
    free(vertices);
}

void cz_lab_ripple(const cz_lab *lab, cz_id id, const cz_soup *soup, double height, double phase)
{
    deform(lab, id, soup, height, phase, 0);
}

void cz_lab_raise(const cz_lab *lab, cz_id id, const cz_soup *soup, double height)
{
    deform(lab, id, soup, 0, 0, height);
}

uint64_t cz_lab_refits(const cz_lab *lab, cz_id id)
{
    uint64_t refits = 0;
    cz_sim_settle(lab->sim);
    for (cz_node node = 1; node <= lab->sim->worker_count; node++) {
        const cz_share *share = cz_worker_share(lab->sim->nodes[node].worker, CZ_LAB_WORLD);
        uint32_t slot = share ? cz_body_find(&share->bodies, id) : CZ_NONE;
        const cz_form *form = slot == CZ_NONE ? NULL : share->bodies.records.items[slot].form;
        refits += form ? cz_deformed_work_of(form->geometry).refits : 0;
    }
    return refits;
}

void cz_lab_carry_on_as_a_copy(cz_lab *lab, int tick)
{
    cz_error error;
    cz_bytes *bytes = NULL;
    ck_assert_ok(cz_world_export(lab->world, &bytes, &error));
    cz_import_def def;
    cz_import_def_init(&def, sizeof def);
    def.bytes = cz_bytes_data(bytes);
    def.size = cz_bytes_size(bytes);
    def.name = (const char[]){(char)('A' + tick), 0};
    cz_world_close(lab->world);
    ck_assert_ok(cz_world_import(lab->service, &def, &lab->world, &error));
    cz_bytes_free(bytes);
}

void cz_lab_run_losing(cz_lab *lab, cz_node worker)
{
    cz_error error;
    ck_assert_ok(cz_world_step_start(lab->world, &error));
    if (worker) {
        for (uint32_t events = cz_random_below(&lab->sim->random, 30); events > 0; events--) {
            cz_sim_run_one(lab->sim);
        }
        cz_sim_lose_worker(lab->sim, worker);
    }
    cz_report_free(lab->report);
    ck_assert_ok(cz_sim_finish_step(lab->sim, lab->world, &lab->report, &error));
}
