target_sources(cz_collision PRIVATE joints.c judge.c sieve.c trip.c)
