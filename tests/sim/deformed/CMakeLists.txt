cz_part(cz_test_drapery SOURCES drapery.c ordeal.c LINK cz_test_lab)

foreach(name stories worlds)
  cz_test(sim_deformed_${name} SOURCES ${name}.c LINK cz_test_drapery)
endforeach()
