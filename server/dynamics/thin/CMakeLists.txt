# A client-only build has this too, to refuse a shape that starts crossed.
cz_part(cz_thin
  SOURCES ../cable/cable.c ../cloth/sheet.c ../solve/band.c ../solve/programme.c ../solve/springs.c ../solve/system.c
    candidates.c check.c contacts.c correction.c edge_distances.c material.c pairs.c skin.c step.c tracker.c weave.c
  LINK cz_collision)

# As in server/collision, the hot file is compiled twice.
set(hot_options -Wno-psabi -fno-tree-vectorize -fno-tree-slp-vectorize)
target_compile_options(cz_thin PRIVATE ${hot_options} INTERFACE -Wno-psabi)

if(TARGET cz_collision_avx2)
  add_library(cz_thin_avx2 OBJECT edge_distances.c)
  target_compile_definitions(cz_thin_avx2 PRIVATE CZ_BUILD_AVX2)
  target_compile_options(cz_thin_avx2 PRIVATE ${hot_options} -mavx2)
  target_sources(cz_thin PRIVATE $<TARGET_OBJECTS:cz_thin_avx2>)
endif()
