pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

cz_part(cz_worker
  SOURCES bodies.c census.c checkpoint.c commands.c edits.c exchange.c guests.c ignored.c lockstep.c meter.c migration.c pairs.c shapes.c
    rezoning.c share.c state.c state_check.c trails.c passages.c wide.c worker.c zones.c
    autonomous/clock.c autonomous/neighbours.c autonomous/news.c autonomous/partners.c autonomous/step.c
    forces/crossings.c forces/forces.c forces/leash.c forces/meeting.c forces/scoop.c forces/waking.c
    cavities/findings.c cavities/replicas.c cavities/state.c
    kinds/deformed.c kinds/dynamic.c kinds/mobile.c kinds/rigid.c kinds/thin.c
    thin/burial.c thin/cast.c thin/findings.c thin/footings.c thin/islands.c thin/links.c thin/obstacles.c thin/rigging.c thin/state.c
  LINK cz_broad cz_dynamics cz_mobile cz_proto cz_thin PkgConfig::XXHASH)
target_compile_options(cz_worker PRIVATE -Wno-psabi)
add_subdirectory(queries)
