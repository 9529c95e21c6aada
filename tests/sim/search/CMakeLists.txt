cz_test(sim_search_answers SOURCES answers.c crowd.c LINK cz_test_sim)
cz_test(sim_search_service SOURCES service.c LINK cz_test_sim)
