cz_part(cz_test_specimens SOURCES specimens.c LINK cz_collision PkgConfig::CHECK)
# The tests read headers whose inlined functions pass vectors.
target_compile_options(cz_test_specimens PUBLIC -Wno-psabi)

foreach(name pairs alone)
  cz_test(deformed_${name} SOURCES ${name}.c LINK cz_test_specimens)
endforeach()
