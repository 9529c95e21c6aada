pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)

add_library(cz_client_objects OBJECT calls.c catch_up.c cavity.c deform.c defs.c edits.c export.c frames.c import.c layers.c
  monitor.c owners.c remote.c results.c search.c service.c shape.c shapes.c subscription.c sweep.c thin.c
  whereabouts.c world.c)
add_subdirectory(robots)
target_link_libraries(cz_client_objects PUBLIC cz_collision cz_thin cz_net PkgConfig::LIBUV)
cz_part_with(cz_client_objects libxxhash SOURCES checksum.c ELSE checksum_absent.c LOSING "exports and recordings")

if(COLLIZONE_CLIENT_ONLY)
  target_sources(cz_client_objects PRIVATE embedded_absent.c)
else()
  target_sources(cz_client_objects PRIVATE embedded.c)
  target_link_libraries(cz_client_objects PUBLIC cz_host)
endif()

cz_part(cz_client LINK cz_client_objects)

add_library(collizone SHARED)
add_library(collizone::collizone ALIAS collizone)
target_link_libraries(collizone PRIVATE cz_client_objects)
target_include_directories(collizone INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/client/include>)
target_link_options(collizone PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(collizone PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# A build with every library would otherwise never compile or lint what stands in for them.
if(COLLIZONE_TESTS)
  file(GLOB_RECURSE stand_ins ${PROJECT_SOURCE_DIR}/client/lib/*_absent.c ${PROJECT_SOURCE_DIR}/proto/*_absent.c
    ${PROJECT_SOURCE_DIR}/server/*_absent.c)
  cz_part(cz_stand_ins SOURCES ${stand_ins} LINK cz_proto)
  target_compile_options(cz_stand_ins PRIVATE -Wno-psabi)
endif()
