cz_part(cz_test_loom SOURCES loom.c LINK cz_test_drapery)

foreach(name stories motion coupling refusals tools)
  cz_test(sim_thin_${name} SOURCES ${name}.c LINK cz_test_loom)
endforeach()
