# These are compiled twice: as they are, and for AVX2. See convex/lanes.h.
set(hot_sources
  convex/bounds.c convex/cage.c convex/contact.c convex/epa.c convex/exact_epa.c convex/feature.c convex/gjk.c
  convex/manifold.c convex/newton.c convex/ray.c convex/search.c convex/simplex.c convex/touching.c
  linkage/sieve_lanes.c mesh/bounds.c mesh/crossing.c mesh/mixed.c mesh/near.c mesh/nearest.c mesh/ray.c mesh/walk.c
  primitives/boxes.c primitives/ellipsoid.c primitives/parallel.c primitives/point.c tree/bvh_walk.c)

cz_part(cz_collision
  SOURCES dispatch.c geometry.c sites.c compound/compound.c compound/pairs.c compound/solid.c
    convex/bulk.c convex/climb.c convex/facets_grid.c
    convex/grid.c convex/hull.c convex/outline.c convex/shape.c convex/solid.c
    mesh/cast.c mesh/closest.c mesh/enclosure.c mesh/field.c mesh/meeting.c mesh/mesh.c mesh/overlap.c mesh/pairs.c
    mesh/patch.c mesh/shells.c mesh/surface.c mesh/tree.c mesh/triangle.c
    mesh/with_convex.c mesh/with_mesh.c mesh/with_plane.c
    mesh/deformed.c mesh/self.c mesh/soft_probes.c mesh/survey.c tree/finder.c tree/octree.c tree/refitted.c tree/voxels.c
    primitives/exact.c primitives/plane.c swept/slide.c tree/box_tree.c tree/bvh.c ${hot_sources}
  LINK cz_base)
add_subdirectory(linkage)
cz_part_with(cz_collision qhull_r SOURCES convex/facets_qhull.c ELSE convex/facets_qhull_absent.c
  LOSING "qhull, so that a hull's own queries may differ from a service's in the last digits")

# Vectors are passed only to inlined functions, so the warning about their calling convention is idle.
# The compiler's own packing of three-vectors costs more than it saves.
set(hot_options -Wno-psabi -fno-tree-vectorize -fno-tree-slp-vectorize)
target_compile_options(cz_collision PRIVATE ${hot_options})

if(COLLIZONE_AVX2 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_library(cz_collision_avx2 OBJECT ${hot_sources})
  target_compile_definitions(cz_collision_avx2 PRIVATE CZ_BUILD_AVX2)
  target_compile_options(cz_collision_avx2 PRIVATE ${hot_options} -mavx2)
  target_sources(cz_collision PRIVATE $<TARGET_OBJECTS:cz_collision_avx2>)
endif()

add_subdirectory(proximity)
