cz_test(base SOURCES base.c LINK cz_base)
cz_test(blocks SOURCES blocks.c)
