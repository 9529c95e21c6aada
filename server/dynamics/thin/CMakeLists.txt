# A client-only build has this too, to refuse a shape that starts crossed.
cz_part(cz_thin
  SOURCES ../cable/cable.c ../cloth/sheet.c ../solve/band.c ../solve/programme.c ../solve/springs.c ../solve/system.c
    candidates.c check.c contacts.c correction.c material.c pairs.c skin.c step.c tracker.c weave.c
  LINK cz_collision)
target_compile_options(cz_thin PRIVATE -Wno-psabi -fno-tree-vectorize -fno-tree-slp-vectorize)
