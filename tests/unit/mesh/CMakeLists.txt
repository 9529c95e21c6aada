cz_part(cz_test_soups SOURCES soups.c LINK cz_collision)
cz_test(mesh SOURCES mesh.c every_pair.c surfaces.c solids.c LINK cz_test_soups cz_convex_oracle)
cz_test(mesh_files SOURCES files.c LINK collizone-scene collizone)
