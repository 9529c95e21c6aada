cz_part(cz_test_access SOURCES site.c LINK cz_test_cluster)

foreach(name networks roles strangers tls tokens)
  cz_test(access_${name} SOURCES ${name}.c LINK cz_test_access cz_client)
  add_dependencies(test_access_${name} collizone_cli)
endforeach()
