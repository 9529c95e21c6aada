# A program outside the build would lack the sanitizers' run time, and the rest run none of the build's code.
if(COLLIZONE_SANITIZE)
  return()
endif()

add_test(NAME project_includes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/includes)
add_test(NAME project_includes_can_fail COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/includes_can_fail)

foreach(way installed packaged fetched client_only)
  add_test(NAME project_${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${way} ${PROJECT_BINARY_DIR})
  set_tests_properties(project_${way} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

foreach(shell bash zsh fish)
  add_test(NAME project_completion_${shell}
    COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/completion.py ${PROJECT_BINARY_DIR} ${shell})
  set_tests_properties(project_completion_${shell} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

# client_only compiles its own copy. This one is for the linter.
add_library(cz_abilities OBJECT abilities.c)
