cz_part(cz_test_sim SOURCES channel.c cluster.c events.c field.c hashes.c story.c tickets.c traffic.c
  LINK cz_client PkgConfig::CHECK)

cz_test(sim_balance SOURCES balance.c LINK cz_test_sim)
cz_test(sim_concave SOURCES concave.c LINK cz_test_sim)
cz_test(sim_continuous SOURCES continuous.c LINK cz_test_sim)
cz_test(sim_one_answer SOURCES one_answer.c LINK cz_test_sim)
cz_test(sim_service SOURCES service.c LINK cz_test_sim)

add_subdirectory(dynamics)
add_subdirectory(cavities)
add_subdirectory(deformed)
add_subdirectory(faults)
add_subdirectory(search)
add_subdirectory(sharing)
add_subdirectory(robots)
add_subdirectory(monitors)
add_subdirectory(thin)
