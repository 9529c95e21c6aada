target_sources(cz_worker PRIVATE distances.c search.c)
