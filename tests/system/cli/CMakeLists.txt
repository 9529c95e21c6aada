foreach(name run query remote dynamics examples robot_cell cases load)
  cz_test(cli_${name} SOURCES ${name}.c json_lines.c LINK cz_test_process PkgConfig::TEXT_LIBRARIES)
  add_dependencies(test_cli_${name} collizone_cli)
endforeach()

add_dependencies(test_cli_examples example_own_integrator example_shared_world)
target_compile_definitions(test_cli_examples PRIVATE CZ_EXAMPLES_DIR="${PROJECT_BINARY_DIR}/examples")
