pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

cz_part(cz_convex_oracle SOURCES bodies.c oracle.c LINK cz_collision)
cz_test(convex_cases SOURCES cases.c LINK cz_convex_oracle PkgConfig::JANSSON)
