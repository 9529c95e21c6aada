pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

cz_part(cz_coordinator
  SOURCES batches.c catalog.c commands.c context.c coordinator.c crew.c inputs.c lockstep.c merge.c overview.c
    plan.c registry.c sessions.c world.c worlds.c
  LINK cz_proto PkgConfig::XXHASH)
