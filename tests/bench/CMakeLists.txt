set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(bench_narrow narrow.c)
target_link_libraries(bench_narrow PRIVATE cz_collision)

cz_part(cz_crowd_scene SOURCES crowd/scene.c LINK cz_base m)
cz_part(cz_crowd_main SOURCES crowd/main.c LINK cz_crowd_scene)

add_executable(crowd_filters crowd/filters.c)
target_link_libraries(crowd_filters PRIVATE cz_crowd_scene cz_collision)

add_executable(crowd_collizone crowd/collizone.c)
target_link_libraries(crowd_collizone PRIVATE cz_crowd_main collizone)

enable_language(CXX)
set(COLLIZONE_COAL_PREFIX "" CACHE PATH "Where Coal and its Eigen are installed, if not on the system")

# crowd_peer(NAME MODULE [PREFIX]): a peer's driver, if pkg-config finds the module. A prefix is searched for
# that peer alone, since Coal brings its own Eigen and octomap.
function(crowd_peer name module)
  if(ARGN)
    set(CMAKE_PREFIX_PATH ${ARGN})
  endif()
  unset(PEER_${name}_FOUND CACHE) # look again, in case the prefix has changed
  pkg_check_modules(PEER_${name} QUIET ${module})
  if(NOT PEER_${name}_FOUND)
    message(STATUS "The crowd benchmark skips ${name}: pkg-config finds no ${module}")
    file(REMOVE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/crowd_${name})
    return()
  endif()
  add_executable(crowd_${name} crowd/${name}.cpp)
  list(FILTER PEER_${name}_CFLAGS_OTHER EXCLUDE REGEX "^-std=")
  target_compile_options(crowd_${name} PRIVATE ${PEER_${name}_CFLAGS_OTHER})
  target_include_directories(crowd_${name} SYSTEM PRIVATE ${PEER_${name}_INCLUDE_DIRS})
  target_link_directories(crowd_${name} PRIVATE ${PEER_${name}_LIBRARY_DIRS})
  target_link_libraries(crowd_${name} PRIVATE cz_crowd_main ${PEER_${name}_LIBRARIES})
  set_target_properties(crowd_${name} PROPERTIES CXX_STANDARD 17)
  add_dependencies(crowd crowd_${name})
endfunction()

add_custom_target(crowd DEPENDS crowd_collizone crowd_filters bench_narrow)
crowd_peer(coal coal ${COLLIZONE_COAL_PREFIX})
crowd_peer(fcl fcl)
crowd_peer(bullet bullet-float64)

add_subdirectory(rays)
