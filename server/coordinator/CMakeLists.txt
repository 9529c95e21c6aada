pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

cz_part(cz_coordinator
  SOURCES access.c archive.c balance.c batches.c catalog.c checkpoints.c clock.c collate.c commands.c
    context.c coordinator.c crew.c deposits.c drains.c entries.c exports.c feed.c figures.c filing.c inputs.c
    instalments.c journal.c keeper.c ledger.c members.c merge.c mirror.c overview.c owners.c pacing.c plan.c
    recovery.c registry.c restart.c restore.c rows.c searches.c selection.c sessions.c shapes.c snapshots.c
    surveys.c tape.c thin_edits.c ticks.c whereabouts.c wishes.c world.c worlds.c zone_size.c
    cavity_edits.c gaps.c monitors.c
  LINK cz_proto PkgConfig::XXHASH)
