cz_part(cz_test_clearances SOURCES disassembly.c oracle.c specimens.c LINK cz_base)
target_compile_definitions(cz_test_clearances PRIVATE CZ_PARTS_DIR="${PROJECT_SOURCE_DIR}/config/scenes/disassembly")
