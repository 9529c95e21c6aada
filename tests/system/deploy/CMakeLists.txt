# They check files, and a second build would only check the same ones again.
if(NOT COLLIZONE_SANITIZE)
  foreach(kind systemd compose kubernetes)
    add_test(NAME deploy_${kind} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR} ${kind})
    set_tests_properties(deploy_${kind} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
endif()
