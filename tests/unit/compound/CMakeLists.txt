cz_test(compound SOURCES compound.c LINK cz_collision)
