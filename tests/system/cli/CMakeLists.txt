foreach(name run query remote robot_cell cases)
  cz_test(cli_${name} SOURCES ${name}.c json_lines.c LINK cz_test_process PkgConfig::TEXT_LIBRARIES)
  add_dependencies(test_cli_${name} collizone_cli)
endforeach()
