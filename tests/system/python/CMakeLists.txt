if(NOT TARGET collizone_python)
  return()
endif()

# The bench suite has the helper that starts a service.
set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/bench PYTHONDONTWRITEBYTECODE=1
  PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 TEST_BUILD_DIR=${PROJECT_BINARY_DIR} TEST_SHARED_DIR=${COLLIZONE_SHARED_DIR})

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file ${files})
  string(REGEX REPLACE ".*/test_(.*)\\.py" "python_\\1" name ${file})
  add_test(NAME ${name} COMMAND ${COLLIZONE_PYTHON} -m pytest ${file})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()
