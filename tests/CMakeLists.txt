pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

set(COLLIZONE_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "Outside data that some tests read")

cz_part(cz_test_main SOURCES support/main.c LINK PkgConfig::CHECK cz_base)
target_compile_definitions(cz_test_main PUBLIC
  CZ_SHARED_DIR="${COLLIZONE_SHARED_DIR}" CZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

cz_part(cz_test_process SOURCES support/process.c LINK PkgConfig::CHECK cz_base)
target_compile_definitions(cz_test_process PRIVATE CZ_COMMAND="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/collizone")

# cz_test(NAME SOURCES file... [LINK target...]): a Check program; its sources define cz_test_suite().
function(cz_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;LINK" ${ARGN})
  add_executable(test_${name} ${TEST_SOURCES})
  target_link_libraries(test_${name} PRIVATE cz_test_main ${TEST_LINK})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

foreach(group unit/base unit/convex unit/compound unit/mesh unit/deformed unit/thin unit/text unit/scene unit/net unit/library unit/load unit/limits unit/store sim fuzz system/cli
    system/access system/cluster system/deploy system/docs system/store system/project)
  add_subdirectory(${group})
endforeach()
add_subdirectory(unit/swept)
add_subdirectory(support/proximity)
add_subdirectory(unit/proximity)
add_subdirectory(unit/cavity)
add_subdirectory(system/viewer)
add_subdirectory(system/python)
