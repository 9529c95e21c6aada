add_test(NAME project_includes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/includes)
add_test(NAME project_includes_can_fail COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/includes_can_fail)

# A program outside the build would lack the sanitizers' run time.
if(NOT COLLIZONE_SANITIZE)
  add_test(NAME project_installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed ${PROJECT_BINARY_DIR})
endif()
