cz_part(cz_test_dens SOURCES den.c LINK cz_test_cavities PkgConfig::CHECK)

foreach(name walk changes edges response)
  cz_test(cavity_${name} SOURCES ${name}.c LINK cz_test_dens)
endforeach()
cz_test(cavity_files SOURCES files.c LINK cz_scene cz_test_cavities cz_test_process)
