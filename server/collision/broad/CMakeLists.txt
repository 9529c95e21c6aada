cz_part(cz_broad SOURCES grid.c sweep.c zone.c ../tree/box_tree.c LINK cz_base)
