pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

cz_part(cz_coordinator
  SOURCES batches.c catalog.c clock.c commands.c context.c coordinator.c crew.c feed.c inputs.c merge.c
    overview.c plan.c registry.c searches.c sessions.c ticks.c world.c worlds.c
  LINK cz_proto PkgConfig::XXHASH)
