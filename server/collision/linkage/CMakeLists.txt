target_sources(cz_collision PRIVATE joints.c judge.c judge_mesh.c sieve.c trip.c)
