cz_test(base SOURCES base.c LINK cz_base)
