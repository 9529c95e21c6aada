cz_test(limits SOURCES limits.c LINK cz_broad cz_text cz_scene_schema cz_test_process)
