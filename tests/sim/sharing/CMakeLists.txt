cz_test(sim_sharing SOURCES sharing.c LINK cz_test_sim)
