cz_part(cz_test_lab SOURCES lab.c LINK cz_test_sim)
