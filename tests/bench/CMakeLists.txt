# tests/bench/run builds the targets whose names start with bench_, but for bench_narrow.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

# bench_program(GROUP NAME SOURCES file... LINK target...): a program that the target GROUP builds.
function(bench_program group name)
  cmake_parse_arguments(PROGRAM "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${PROGRAM_SOURCES})
  target_link_libraries(${name} PRIVATE ${PROGRAM_LINK})
  if(NOT TARGET ${group})
    add_custom_target(${group})
  endif()
  add_dependencies(${group} ${name})
endfunction()

add_executable(bench_narrow narrow.c)
target_link_libraries(bench_narrow PRIVATE cz_collision)

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
add_executable(bench_swept swept.c)
target_link_libraries(bench_swept PRIVATE collizone PkgConfig::JANSSON m)

cz_part(cz_bench SOURCES common/program.c common/shapes.c LINK m)
cz_part(cz_bench_collizone SOURCES common/collizone.c LINK collizone)
cz_part(cz_crowd_scene SOURCES crowd/drift.c crowd/options.c crowd/pile.c crowd/scene.c LINK cz_bench cz_base)
cz_part(cz_query_cases SOURCES query/cases.c LINK cz_bench)
cz_part(cz_crowd_main SOURCES crowd/main.c LINK cz_crowd_scene)
cz_part(cz_query_main SOURCES query/main.c LINK cz_query_cases)
cz_part(cz_dynamics_main SOURCES dynamics/main.c LINK collizone-scene cz_bench)

find_package(nng CONFIG REQUIRED)
bench_program(bench_service crowd_collizone SOURCES crowd/collizone.c LINK cz_crowd_main cz_bench_collizone)
bench_program(bench_service nng_round_trip SOURCES round_trip.c LINK cz_bench nng::nng)
add_dependencies(bench_service collizone_cli)
bench_program(bench_crowd crowd_filters SOURCES crowd/filters.c LINK cz_crowd_scene cz_collision)
bench_program(bench_crowd crowd_record SOURCES crowd/record.c LINK cz_bench collizone)
add_dependencies(bench_crowd crowd_collizone)
bench_program(bench_queries query_draw SOURCES query/draw.c LINK cz_query_cases collizone)
bench_program(bench_queries query_collizone SOURCES query/collizone.c LINK cz_query_main cz_bench_collizone)
bench_program(bench_dynamics dynamics_collizone SOURCES dynamics/collizone.c LINK cz_dynamics_main cz_bench_collizone)
add_custom_target(bench_rays)
cz_part(cz_rays_main SOURCES rays/main.c rays/scene.c LINK cz_bench collizone)

cz_part(cz_meshes_main SOURCES meshes/main.c LINK collizone-scene cz_bench)
bench_program(bench_meshes meshes_collizone SOURCES meshes/collizone.c LINK cz_meshes_main collizone)
bench_program(bench_meshes meshes_loading SOURCES meshes/loading.c LINK cz_bench collizone-scene collizone)

cz_part(cz_deforming_main SOURCES deforming/main.c LINK cz_bench)
bench_program(bench_deforming deforming_collizone SOURCES deforming/collizone.c LINK cz_deforming_main cz_collision)
bench_program(bench_deforming deforming_theatre SOURCES deforming/every_pair.c deforming/theatre.c LINK cz_bench cz_scene)
target_compile_options(deforming_theatre PRIVATE -Wno-psabi)

cz_part(cz_thin_main SOURCES thin/main.c thin/stages.c LINK cz_bench cz_proto cz_test_rigs collizone collizone-scene)
bench_program(bench_thin thin_collizone SOURCES thin/collizone.c LINK cz_thin_main)

cz_part(cz_robots_main SOURCES robots/main.c LINK collizone-scene cz_bench)
bench_program(bench_robots robots_collizone SOURCES robots/collizone.c LINK cz_robots_main)
bench_program(bench_robots robots_paths SOURCES robots/paths.c LINK collizone-scene cz_bench)

cz_part(cz_cavities_main SOURCES cavities/main.c LINK cz_bench cz_scene)
bench_program(bench_cavities cavities_collizone SOURCES cavities/no_peer.c LINK cz_cavities_main)

include(clearance/programs.cmake)

bench_program(bench_service large_shape SOURCES large_shape.c LINK cz_bench collizone Threads::Threads)
bench_program(bench_service zone_sizes SOURCES zone_sizes.c LINK cz_bench collizone)

bench_program(bench_python python_twin SOURCES python/twin.c LINK cz_bench collizone)
if(TARGET collizone_python)
  add_dependencies(bench_python collizone_python)
  configure_file(python/turns.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/python_turns @ONLY)
  if(COLLIZONE_TESTS)
    add_test(NAME bench_python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run python
      --build ${PROJECT_BINARY_DIR} --no-build --bodies 500 --ticks 1 --repeats 1)
  endif()
endif()

if(COLLIZONE_TESTS)
  add_executable(scaling_model scaling_model.c)
  target_link_libraries(scaling_model PRIVATE cz_test_sim cz_crowd_scene)
  add_test(NAME bench_suite COMMAND python3 -B -m unittest suite.tests WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  add_test(NAME bench_small COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run crowd workers network million still
    --build ${PROJECT_BINARY_DIR} --no-build --bodies 500 --ticks 4 --repeats 1)
endif()

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(COLLIZONE_COAL_PREFIX "" CACHE PATH "Where Coal and its Eigen are installed, if not on the system")

# bench_peer(NAME MODULE [PREFIX]): the target peer_NAME for the library, and the peer's programs for the crowd and
# the queries, if pkg-config finds the module. A prefix is searched for that peer alone, since Coal brings its own
# Eigen and octomap.
function(bench_peer name module)
  if(ARGN)
    set(CMAKE_PREFIX_PATH ${ARGN})
  endif()
  unset(PEER_${name}_FOUND CACHE) # look again, in case the prefix has changed
  pkg_check_modules(PEER_${name} QUIET ${module})
  if(NOT PEER_${name}_FOUND)
    message(STATUS "The benchmarks skip ${name}: pkg-config finds no ${module}")
    foreach(benchmark cavities meshes clearance crowd query deforming dynamics rays robots thin)
      file(REMOVE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${benchmark}_${name})
    endforeach()
    return()
  endif()
  list(FILTER PEER_${name}_CFLAGS_OTHER EXCLUDE REGEX "^-std=")
  add_library(peer_${name} INTERFACE)
  # CMake leaves out a standard that is the compiler's default, and clang-tidy may have an older one.
  target_compile_options(peer_${name} INTERFACE ${PEER_${name}_CFLAGS_OTHER} $<$<COMPILE_LANGUAGE:CXX>:-std=gnu++17>)
  target_include_directories(peer_${name} SYSTEM INTERFACE ${PEER_${name}_INCLUDE_DIRS})
  target_link_directories(peer_${name} INTERFACE ${PEER_${name}_LIBRARY_DIRS})
  target_link_libraries(peer_${name} INTERFACE ${PEER_${name}_LIBRARIES})

  add_library(driver_${name} OBJECT peers/${name}.cpp)
  target_link_libraries(driver_${name} PUBLIC peer_${name})
  bench_program(bench_crowd crowd_${name} LINK driver_${name} cz_crowd_main)
  bench_program(bench_queries query_${name} LINK driver_${name} cz_query_main)
endfunction()

bench_peer(coal coal ${COLLIZONE_COAL_PREFIX})
if(TARGET peer_coal)
  bench_program(bench_robots robots_coal SOURCES robots/coal.cpp LINK cz_robots_main peer_coal)
endif()
bench_peer(fcl fcl)
foreach(peer coal fcl)
  if(TARGET peer_${peer})
    add_library(mesh_driver_${peer} OBJECT meshes/${peer}.cpp)
    target_link_libraries(mesh_driver_${peer} PUBLIC peer_${peer})
    bench_program(bench_meshes meshes_${peer} LINK mesh_driver_${peer} cz_meshes_main)
    bench_program(bench_clearance clearance_${peer} LINK mesh_driver_${peer} cz_clearance_main)
    bench_program(bench_deforming deforming_${peer} SOURCES deforming/${peer}.cpp LINK cz_deforming_main peer_${peer})
  endif()
endforeach()
bench_peer(bullet bullet-float64)
if(TARGET peer_bullet)
  bench_program(bench_dynamics dynamics_bullet SOURCES dynamics/bullet.cpp LINK cz_dynamics_main peer_bullet)
  bench_program(bench_cavities cavities_bullet SOURCES cavities/bullet.cpp LINK cz_cavities_main peer_bullet)
  bench_program(bench_rays rays_bullet SOURCES rays/bullet.cpp LINK cz_rays_main peer_bullet)
  bench_program(bench_thin thin_bullet SOURCES thin/bullet.cpp LINK cz_thin_main peer_bullet)
  # GCC warns of what it inlines from the headers of soft bodies.
  target_compile_options(thin_bullet PRIVATE -Wno-error)
endif()
