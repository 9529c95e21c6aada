cz_part(cz_dynamics
  SOURCES rigid/blow.c rigid/foresight.c rigid/grip.c rigid/mover.c rigid/patch.c rigid/press.c rigid/seams.c
    rigid/soles.c rigid/solver.c rigid/spring.c rigid/stand.c rigid/survey.c rigid/tune.c rigid/tumble.c
  LINK cz_collision)

# As in server/collision, the hot files are compiled twice.
set(hot_options -Wno-psabi -fno-tree-vectorize -fno-tree-slp-vectorize)
target_compile_options(cz_dynamics PRIVATE ${hot_options})

if(TARGET cz_collision_avx2)
  add_library(cz_dynamics_avx2 OBJECT rigid/press.c rigid/tune.c)
  target_compile_definitions(cz_dynamics_avx2 PRIVATE CZ_BUILD_AVX2)
  target_compile_options(cz_dynamics_avx2 PRIVATE ${hot_options} -mavx2)
  target_sources(cz_dynamics PRIVATE $<TARGET_OBJECTS:cz_dynamics_avx2>)
endif()
