target_sources(cz_collision PRIVATE ../mesh/drift.c ../mesh/soft_pieces.c
  ../primitives/big.c approach.c certain.c duel.c impact.c passage.c patch.c path.c
  pieces.c primitives.c roots.c thick.c)
