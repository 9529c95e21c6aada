cz_test(sim_robots_answers SOURCES answers.c workshop.c LINK cz_test_sim)
cz_test(sim_robots_service SOURCES service.c LINK cz_test_sim)
