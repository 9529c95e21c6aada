pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

cz_part(cz_test_cluster SOURCES cluster.c network.c LINK cz_test_process cz_test_sockets cz_test_main PkgConfig::JANSSON)

foreach(name runs failures inputs robot_cell namespaces watching monitoring elastic limits losses spooling watchdog)
  cz_test(cluster_${name} SOURCES ${name}.c LINK cz_test_cluster cz_client)
  add_dependencies(test_cluster_${name} collizone_cli)
endforeach()
