cz_part(cz_base SOURCES arena.c array.c bezier.c blocks.c def.c error.c id_map.c memory.c pose.c scratch.c simd.c
  sort.c LINK m)
