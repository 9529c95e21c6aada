target_sources(cz_worker PRIVATE distances.c index.c placements.c probes.c search.c sweeps.c
  configurations.c mechanism.c obstacles.c paths.c)

target_sources(cz_worker PRIVATE lookout.c monitors.c sightings.c)
set_source_files_properties(lookout.c monitors.c TARGET_DIRECTORY cz_worker PROPERTIES COMPILE_OPTIONS -Wno-psabi)
