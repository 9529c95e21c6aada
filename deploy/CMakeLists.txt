# What `cmake --install` puts in place. The package files find the prefix from where they are, so it may be
# given as late as the install.
include(CMakePackageConfigHelpers)

set_target_properties(collizone-scene PROPERTIES EXPORT_NAME scene INSTALL_RPATH $ORIGIN)
add_library(collizone::scene ALIAS collizone-scene)

install(TARGETS collizone_cli)
install(TARGETS collizone collizone-scene EXPORT collizone)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/client/include/collizone TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config DESTINATION ${CMAKE_INSTALL_DATADIR}/collizone)
install(FILES ${PROJECT_SOURCE_DIR}/proto/client.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/collizone/proto)

# systemd looks in lib, whatever the system's folder for libraries is called.
install(FILES systemd/collizone.service systemd/collizone-worker.service DESTINATION lib/systemd/system)
install(FILES systemd/collizone.conf DESTINATION lib/sysusers.d)
install(FILES systemd/server.yaml systemd/worker.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/collizone/systemd)
foreach(script make-certificates make-secrets)
  install(PROGRAMS ${script} TYPE BIN RENAME collizone-${script})
endforeach()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/collizone)
install(EXPORT collizone NAMESPACE collizone:: FILE collizoneConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(collizoneConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/collizoneConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library collizone collizone-scene)
  configure_file(${library}.pc.in ${library}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
