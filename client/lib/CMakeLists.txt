pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

set(sources calls.c catch_up.c deform.c defs.c edits.c embedded.c export.c frames.c import.c layers.c owners.c remote.c
  results.c search.c service.c shape.c shapes.c subscription.c sweep.c whereabouts.c world.c)

add_library(cz_client_objects OBJECT ${sources})
target_link_libraries(cz_client_objects PRIVATE cz_host cz_net PkgConfig::XXHASH)

cz_part(cz_client SOURCES $<TARGET_OBJECTS:cz_client_objects> LINK cz_host cz_net PkgConfig::XXHASH)

add_library(collizone SHARED $<TARGET_OBJECTS:cz_client_objects>)
add_library(collizone::collizone ALIAS collizone)
target_link_libraries(collizone PRIVATE cz_host cz_net PkgConfig::XXHASH)
target_include_directories(collizone INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/client/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(collizone PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(collizone PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
