cz_schema(cz_load_schema load)
target_link_libraries(cz_load_schema PUBLIC cz_scene_schema)

cz_part(cz_load SOURCES client.c crowd.c depth.c facts.c json.c local.c neighbours.c page.c plot.c proof.c
  result.c scenario.c search.c solid.c spool.c team.c trial.c verify.c
  LINK cz_client cz_load_schema cz_text_values Threads::Threads)
target_include_directories(cz_load SYSTEM PRIVATE ${RANDOM123_FOLDER})
