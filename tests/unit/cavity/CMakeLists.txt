cz_part(cz_test_dens SOURCES den.c LINK cz_test_cavities PkgConfig::CHECK)

foreach(name walk changes edges response)
  cz_test(cavity_${name} SOURCES ${name}.c LINK cz_test_dens)
endforeach()
