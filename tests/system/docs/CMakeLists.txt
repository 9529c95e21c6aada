# A program outside the build would lack the sanitizers' run time.
if(COLLIZONE_SANITIZE)
  return()
endif()

set(python python3 -B)
add_test(NAME docs_examples COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR})
add_test(NAME docs_examples_can_fail COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/can_fail.py ${PROJECT_BINARY_DIR})
add_test(NAME docs_reference COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/reference.py
  $<TARGET_FILE:collizone> $<TARGET_FILE:collizone-scene>)
set_tests_properties(docs_examples docs_examples_can_fail PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
