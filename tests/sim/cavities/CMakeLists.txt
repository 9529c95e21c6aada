cz_part(cz_test_burrow SOURCES burrow.c LINK cz_test_drapery cz_test_cavities)

foreach(name stories worlds)
  cz_test(sim_cavities_${name} SOURCES ${name}.c LINK cz_test_burrow)
endforeach()
