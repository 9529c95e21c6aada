target_sources(cz_scene_objects PRIVATE addresses.c cast.c cues.c holds.c puppets.c srdf.c urdf.c urdf_joints.c
  urdf_shapes.c urdf_tree.c xml.c)
