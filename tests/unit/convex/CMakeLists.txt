pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

cz_part(cz_convex_oracle SOURCES bodies.c oracle.c LINK cz_collision)
cz_test(convex_cases SOURCES cases.c LINK cz_convex_oracle PkgConfig::JANSSON)
cz_test(convex_casts SOURCES casts.c LINK cz_convex_oracle)
cz_test(convex_hulls SOURCES hulls.c LINK cz_convex_oracle)
cz_test(convex_known SOURCES known.c LINK cz_convex_oracle)
cz_test(convex_lasting SOURCES lasting.c LINK cz_convex_oracle)
cz_test(convex_properties SOURCES properties.c LINK cz_convex_oracle)
cz_test(convex_solids SOURCES solids.c LINK cz_convex_oracle)
cz_test(convex_tree SOURCES tree.c LINK cz_collision)

# The hull test reads headers whose inlined functions pass vectors.
target_compile_options(test_convex_hulls PRIVATE -Wno-psabi)
