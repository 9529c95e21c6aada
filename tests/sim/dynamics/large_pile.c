/* 2,000 mixed bodies fall for 1,000 ticks, with the same bytes however they are shared out. */
#include "tests/sim/dynamics/pile.h"

enum {
    TICKS = 1000
};

START_TEST(gives_one_answer_and_comes_to_rest)
{
    static const struct {
        uint32_t workers;
        double zone_size;
    } settings[] = {{1, 0}, {2, 0.7}, {5, 0}};
    static uint64_t expected[TICKS];
    for (size_t i = 0; i < CZ_COUNT_OF(settings); i++) {
        cz_error error;
        cz_world_def def = cz_lab_settings();
        def.zone_size = settings[i].zone_size;
        cz_lab lab = cz_lab_open(def, settings[i].workers);
        lab.sim->packs = false;
        cz_pile pile;
        ck_assert_ok(cz_pile_build(&pile, lab.world, 1, 20, 5, &error));
        for (int tick = 0; tick < TICKS; tick++) {
            cz_lab_run(&lab, 1);
            uint64_t hash = cz_sim_hash_report(lab.report) +
                            (tick % 100 == 99 ? cz_sim_hash_state(lab.sim, CZ_LAB_WORLD) : 0);
            expected[tick] = i ? expected[tick] : hash;
            ck_assert_msg(hash == expected[tick], "setting %zu differs at tick %d", i, tick);
        }
        ck_assert((lab.sim->counts.springs > 0 && lab.sim->counts.migrations > 0) == (i > 0));
        cz_pile_check_rest(&pile, &lab, 0.5);
        cz_lab_close(&lab);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("large pile");
    tcase_add_test(cz_test_case(suite, "large pile"), gives_one_answer_and_comes_to_rest);
    return suite;
}
