cz_part(cz_thin_run SOURCES run.c LINK cz_test_rigs PkgConfig::CHECK)

cz_test(thin_solvers SOURCES solvers.c LINK cz_thin)
cz_test(thin_tracker SOURCES tracker.c LINK cz_thin_run)
cz_test(thin_cables SOURCES cables.c LINK cz_thin_run)
cz_test(thin_cloth SOURCES cloth.c LINK cz_thin_run)
cz_test(thin_tangles SOURCES tangles.c LINK cz_thin_run)
