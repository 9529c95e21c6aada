target_sources(cz_collision PRIVATE build.c edits.c flood.c glide.c locate.c mobile.c polyhedron.c shape.c sweep.c walk.c
  wiring.c)
