target_sources(cz_collision PRIVATE ../primitives/big.c approach.c certain.c duel.c impact.c passage.c patch.c path.c
  pieces.c primitives.c roots.c thick.c)
