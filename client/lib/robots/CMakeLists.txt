target_sources(cz_client_objects PRIVATE adjacency.c attachments.c checks.c fleet.c model.c robots.c verdicts.c)
