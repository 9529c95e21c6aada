cz_test(sim_sharing SOURCES sharing.c LINK cz_test_sim)
cz_test(sim_following SOURCES following.c replica.c LINK cz_test_sim)
cz_test(sim_asking SOURCES asking.c LINK cz_test_sim)
cz_test(sim_mirror SOURCES mirror.c LINK cz_test_sim)
