pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

cz_test(swept_primitives SOURCES primitives.c oracle.c LINK cz_collision)
cz_test(swept_benchmark SOURCES benchmark.c LINK cz_collision PkgConfig::JANSSON)
cz_test(swept_impacts SOURCES impacts.c LINK cz_convex_oracle)
