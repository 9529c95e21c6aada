cz_part(cz_mobile SOURCES catheter.c matching.c step.c LINK cz_collision)
