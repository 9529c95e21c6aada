cz_part(cz_fuzz SOURCES target.c LINK cz_text)

# cz_fuzz_target(NAME target...): a test that replays inputs/NAME, and with COLLIZONE_FUZZ the fuzzer itself.
function(cz_fuzz_target name)
  cz_test(fuzz_${name} SOURCES ${name}.c replay.c LINK cz_fuzz ${ARGN})
  target_compile_definitions(test_fuzz_${name} PRIVATE CZ_FUZZ_TARGET="${name}")
  if(COLLIZONE_FUZZ)
    add_executable(fuzz_${name} ${name}.c target.c)
    target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
    target_compile_definitions(fuzz_${name} PRIVATE CZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

cz_fuzz_target(meshes cz_scene)
cz_fuzz_target(gmsh cz_scene)
cz_fuzz_target(robots cz_scene)
cz_fuzz_target(messages cz_net)

cz_part(cz_fuzz_query_line SOURCES ${PROJECT_SOURCE_DIR}/client/cli/query_line.c ${PROJECT_SOURCE_DIR}/client/cli/salvage.c
  ${PROJECT_SOURCE_DIR}/client/cli/sweep_line.c LINK cz_scene)
cz_fuzz_target(text cz_fuzz_query_line cz_scene cz_load cz_daemon)

set(wrapped cz_conduit_start cz_conduit_set_patience cz_call_reply cz_call_dismiss cz_host_deliver)
list(TRANSFORM wrapped PREPEND -Wl,--wrap=)
cz_fuzz_target(wires cz_daemon cz_client ${wrapped})

set(script ${PROJECT_BINARY_DIR}/generated/tests/fuzz/script.pb-c)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/tests/fuzz)
add_custom_command(OUTPUT ${script}.c ${script}.h DEPENDS script.proto cz_schema
  COMMAND ${PROTOC_C} -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/proto
    --c_out=${PROJECT_BINARY_DIR}/generated/tests/fuzz script.proto)
cz_part(cz_fuzz_script SOURCES mutate.c script.c script_mutator.c ${script}.c LINK cz_coordinator cz_worker cz_text)
target_include_directories(cz_fuzz_script SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated/proto)
# Nothing calls the mutator but libFuzzer, which looks for it by a weak name.
target_link_options(cz_fuzz_script INTERFACE LINKER:--undefined=LLVMFuzzerCustomMutator)

cz_fuzz_target(requests cz_fuzz_script)
cz_fuzz_target(notes cz_fuzz_script)
cz_fuzz_target(archives cz_fuzz_script)
cz_test(fuzz_findings SOURCES findings.c LINK cz_test_sim)

# Tracing comparisons helps only the mutator of bytes, and makes these parts several times slower.
if(COLLIZONE_FUZZ)
  foreach(part cz_base cz_collision cz_collision_avx2 cz_broad cz_dynamics cz_dynamics_avx2 cz_worker cz_coordinator
      cz_fuzz_script)
    target_compile_options(${part} PRIVATE -fno-sanitize-coverage=trace-cmp)
  endforeach()
endif()
