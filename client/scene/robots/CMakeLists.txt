set(sources addresses.c srdf.c urdf.c urdf_joints.c urdf_shapes.c urdf_tree.c xml.c)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
target_sources(cz_scene_objects PRIVATE ${sources})
