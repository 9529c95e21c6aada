# A client-only build has this too, to refuse a cavity whose cells are unfit.
cz_part(cz_cavity
  SOURCES build.c edits.c flood.c glide.c locate.c mobile.c polyhedron.c sweep.c walk.c wiring.c
  LINK cz_collision)
target_compile_options(cz_cavity PRIVATE -fno-tree-vectorize -fno-tree-slp-vectorize)
