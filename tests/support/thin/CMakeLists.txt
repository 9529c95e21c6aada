cz_part(cz_test_rigs SOURCES rigs.c crossings.c LINK cz_thin)
target_compile_options(cz_test_rigs PRIVATE -Wno-psabi)
