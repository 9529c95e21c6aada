pkg_check_modules(MESH_LIBRARIES REQUIRED IMPORTED_TARGET assimp expat jansson)
find_path(RANDOM123_FOLDER Random123/threefry.h REQUIRED)

add_library(cz_scene_objects OBJECT add.c bodies.c keyframes.c load.c mesh.c mesh_dae.c mesh_file.c mesh_gltf.c
  mesh_nodes.c mesh_obj.c mesh_ply.c mesh_polygons.c morphs.c pins.c playback.c
  mesh_bpt.c mesh_xyz.c monitors.c repeat.c scene.c shapes.c space.c track.c)
add_subdirectory(robots)
add_subdirectory(volumes)
target_include_directories(cz_scene_objects SYSTEM PRIVATE ${RANDOM123_FOLDER})
target_link_libraries(cz_scene_objects PUBLIC cz_text_values PkgConfig::MESH_LIBRARIES Threads::Threads)

cz_part(cz_scene SOURCES $<TARGET_OBJECTS:cz_scene_objects>
  LINK cz_client cz_text_values PkgConfig::MESH_LIBRARIES Threads::Threads)

add_library(collizone-scene SHARED)
add_library(collizone::scene ALIAS collizone-scene)
target_link_libraries(collizone-scene PUBLIC collizone PRIVATE cz_scene_objects)
target_link_options(collizone-scene PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(collizone-scene PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
