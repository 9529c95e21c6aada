pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

cz_part(cz_coordinator
  SOURCES access.c balance.c batches.c catalog.c checkpoints.c clock.c collate.c commands.c context.c
    coordinator.c crew.c drains.c feed.c figures.c inputs.c instalments.c journal.c ledger.c merge.c mirror.c
    overview.c owners.c pacing.c plan.c recovery.c registry.c rows.c searches.c selection.c sessions.c shapes.c
    snapshots.c ticks.c wishes.c world.c worlds.c zone_size.c
  LINK cz_proto PkgConfig::XXHASH)
