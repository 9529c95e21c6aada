cz_test(load_verify SOURCES verify.c LINK cz_load)
cz_test(load_trial SOURCES trial.c LINK cz_load cz_test_process)
add_dependencies(test_load_trial collizone_cli)
