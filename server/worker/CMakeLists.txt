cz_part(cz_worker
  SOURCES bodies.c edits.c exchange.c forces/crossings.c forces/forces.c forces/waking.c ignored.c
    kinds/dynamic.c kinds/rigid.c lockstep.c migration.c pairs.c shapes.c share.c state.c wide.c worker.c zones.c
  LINK cz_broad cz_dynamics cz_proto)
add_subdirectory(queries)
