cz_test(sim_faults
  SOURCES caller.c disk.c exports.c follower.c links.c network.c performance.c plot.c reach.c reference.c restarts.c
    rewinds.c saboteur.c script.c seeds.c trial.c witness.c
  LINK cz_test_sim cz_daemon)
cz_test(sim_stops SOURCES stops.c LINK cz_test_sim)
