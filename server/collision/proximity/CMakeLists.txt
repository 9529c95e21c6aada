target_sources(cz_collision PRIVATE atlas.c cones.c couple.c descent.c exact.c features.c gauge.c minima.c nearest.c
  operators.c polish.c regions.c samples.c slide.c swarm.c)
if(TARGET cz_collision_avx2)
  target_sources(cz_collision_avx2 PRIVATE descent.c)
endif()
