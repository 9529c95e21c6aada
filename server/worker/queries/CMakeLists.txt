target_sources(cz_worker PRIVATE distances.c index.c placements.c probes.c search.c sweeps.c
  configurations.c mechanism.c obstacles.c paths.c)
