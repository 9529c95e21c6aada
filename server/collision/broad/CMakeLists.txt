cz_part(cz_broad SOURCES grid.c sweep.c zone.c LINK cz_collision)
