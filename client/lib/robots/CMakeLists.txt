set(sources adjacency.c attachments.c checks.c fleet.c model.c robots.c verdicts.c)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
target_sources(cz_client_objects PRIVATE ${sources})
