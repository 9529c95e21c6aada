set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(bench_narrow narrow.c)
target_link_libraries(bench_narrow PRIVATE cz_collision)

cz_part(cz_crowd_scene SOURCES crowd/scene.c LINK cz_base m)
cz_part(cz_crowd_main SOURCES crowd/main.c LINK cz_crowd_scene)

add_executable(crowd_filters crowd/filters.c)
target_link_libraries(crowd_filters PRIVATE cz_crowd_scene cz_collision)

add_executable(crowd_collizone crowd/collizone.c)
target_link_libraries(crowd_collizone PRIVATE cz_crowd_main collizone)
