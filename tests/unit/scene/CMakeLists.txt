cz_test(scene SOURCES scene.c LINK cz_scene cz_test_process)
cz_test(scene_repeat SOURCES repeat.c LINK cz_scene cz_test_process)
cz_test(scene_shapes SOURCES shapes.c LINK cz_scene cz_test_process)
cz_test(scene_thin SOURCES thin.c LINK cz_scene cz_test_process)
cz_test(scene_urdf SOURCES urdf.c LINK cz_scene cz_test_process)
cz_test(scene_mesh SOURCES mesh.c LINK cz_scene cz_test_process)
cz_test(scene_mesh_exports SOURCES mesh_exports.c LINK cz_scene cz_test_process)

# Through the shared libraries, as another program would use them.
cz_test(scene_playback SOURCES playback.c LINK collizone-scene cz_test_process)
