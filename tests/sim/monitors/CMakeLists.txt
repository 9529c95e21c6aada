cz_test(sim_monitors SOURCES monitors.c LINK cz_test_sim cz_test_clearances)
