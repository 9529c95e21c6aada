target_sources(cz_scene_objects PRIVATE animate.c bodies.c cavity_mesh.c gmsh.c gmsh_input.c shapes.c stock.c)
