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

# bench_peer(BENCHMARK NAME MODULE [PREFIX]): a peer's driver, if pkg-config finds the module. A prefix is
# searched for that peer alone, since Coal brings its own Eigen and octomap.
function(bench_peer benchmark name module)
  if(ARGN)
    set(CMAKE_PREFIX_PATH ${ARGN})
  endif()
  unset(PEER_${name}_FOUND CACHE) # look again, in case the prefix has changed
  pkg_check_modules(PEER_${name} QUIET ${module})
  if(NOT PEER_${name}_FOUND)
    message(STATUS "The ${benchmark} benchmark skips ${name}: pkg-config finds no ${module}")
    file(REMOVE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${benchmark}_${name})
    return()
  endif()
  add_executable(${benchmark}_${name} ${benchmark}/${name}.cpp)
  list(FILTER PEER_${name}_CFLAGS_OTHER EXCLUDE REGEX "^-std=")
  target_compile_options(${benchmark}_${name} PRIVATE ${PEER_${name}_CFLAGS_OTHER})
  target_include_directories(${benchmark}_${name} SYSTEM PRIVATE ${PEER_${name}_INCLUDE_DIRS})
  target_link_directories(${benchmark}_${name} PRIVATE ${PEER_${name}_LIBRARY_DIRS})
  target_link_libraries(${benchmark}_${name} PRIVATE cz_${benchmark}_main ${PEER_${name}_LIBRARIES})
  set_target_properties(${benchmark}_${name} PROPERTIES CXX_STANDARD 17)
  add_dependencies(${benchmark} ${benchmark}_${name})
endfunction()

add_custom_target(crowd DEPENDS crowd_collizone crowd_filters bench_narrow)
bench_peer(crowd coal coal ${COLLIZONE_COAL_PREFIX})
bench_peer(crowd fcl fcl)
bench_peer(crowd bullet bullet-float64)

cz_part(cz_pile_main SOURCES pile/main.c LINK collizone-scene cz_base m)
add_executable(pile_collizone pile/collizone.c)
target_link_libraries(pile_collizone PRIVATE cz_pile_main)
add_custom_target(pile DEPENDS pile_collizone)
bench_peer(pile bullet bullet-float64)

add_subdirectory(rays)
