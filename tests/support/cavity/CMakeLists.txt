cz_part(cz_test_cavities SOURCES oracle.c surfaces.c ${PROJECT_SOURCE_DIR}/client/scene/volumes/stock.c LINK cz_mobile)
