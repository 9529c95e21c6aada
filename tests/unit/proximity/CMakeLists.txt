cz_part(cz_test_gauges SOURCES gauges.c LINK cz_collision cz_test_clearances PkgConfig::CHECK)
# The tests read headers whose inlined functions pass vectors.
target_compile_options(cz_test_gauges PUBLIC -Wno-psabi)

foreach(name search exact)
  cz_test(proximity_${name} SOURCES ${name}.c LINK cz_test_gauges)
endforeach()
cz_test(proximity_files SOURCES files.c loading.c LINK cz_test_gauges collizone-scene)
