pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

# cz_schema(TARGET name...): compiles proto/NAME.proto into a library; include "proto/NAME.pb-c.h".
function(cz_schema target)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated}/proto)
  foreach(name ${ARGN})
    add_custom_command(OUTPUT ${generated}/proto/${name}.pb-c.c ${generated}/proto/${name}.pb-c.h
      COMMAND ${PROTOC_C} -I${PROJECT_SOURCE_DIR}/proto --c_out=${generated}/proto ${name}.proto
      DEPENDS ${PROJECT_SOURCE_DIR}/proto/${name}.proto)
    list(APPEND sources ${generated}/proto/${name}.pb-c.c)
  endforeach()
  cz_part(${target} SOURCES ${sources} LINK PkgConfig::PROTOBUF_C)
  target_include_directories(${target} SYSTEM PUBLIC ${generated})
endfunction()

cz_schema(cz_schema client cluster store)
cz_part(cz_proto SOURCES contacts.c decode.c limits.c message.c placement.c shape.c substeps.c sweeps.c table.c validate.c
  validate_edit.c validate_linkage.c validate_note.c validate_search.c validate_shape.c validate_sharing.c validate_thin.c
  cavities.c monitors.c validate_vertices.c
  LINK cz_schema cz_base Threads::Threads)
