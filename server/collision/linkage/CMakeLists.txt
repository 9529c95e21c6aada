target_sources(cz_collision PRIVATE joints.c judge.c trip.c)

# The rest of the robots' sources belong to parts that are declared later.
function(cz_add_robot_sources)
  target_sources(cz_proto PRIVATE proto/validate_linkage.c)
  include(client/lib/robots/CMakeLists.txt)
  if(NOT COLLIZONE_CLIENT_ONLY)
    target_sources(cz_coordinator PRIVATE server/coordinator/surveys.c)
    include(client/scene/robots/CMakeLists.txt)
  endif()
endfunction()
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL cz_add_robot_sources)
