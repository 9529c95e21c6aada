# What `cmake --install` puts in place. The package files find the prefix from where they are, so it may be
# given as late as the install.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(data_dir ${CMAKE_INSTALL_DATADIR}/collizone)
set(doc_dir ${CMAKE_INSTALL_DATAROOTDIR}/doc/collizone)
set(libraries collizone)
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/client/include/collizone/*.h)
if(COLLIZONE_CLIENT_ONLY)
  list(FILTER headers EXCLUDE REGEX "/(scene|urdf)\\.h$")
else()
  list(APPEND libraries collizone-scene)
  set_target_properties(collizone-scene PROPERTIES EXPORT_NAME scene INSTALL_RPATH $ORIGIN)
endif()

install(TARGETS ${libraries} EXPORT collizone INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/collizone)
install(FILES ${PROJECT_SOURCE_DIR}/proto/client.proto DESTINATION ${data_dir}/proto)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${doc_dir})
install(FILES ${PROJECT_BINARY_DIR}/client/viewer/page/dist/licences.txt DESTINATION ${doc_dir}
  RENAME viewer-licences.txt OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${doc_dir})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/client/examples DESTINATION ${doc_dir}/client PATTERN CMakeLists.txt EXCLUDE)

# cz_link_from_manual(PATH FOLDER): what the manual finds at PATH in a checkout is installed in FOLDER.
function(cz_link_from_manual path folder)
  cmake_path(GET path PARENT_PATH parent)
  cmake_path(GET path FILENAME name)
  cmake_path(ABSOLUTE_PATH doc_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE from)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH way ${from}/${parent} ${folder})
  file(CREATE_LINK ${way} ${CMAKE_CURRENT_BINARY_DIR}/link-${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/link-${name} DESTINATION ${doc_dir}/${parent} RENAME ${name})
endfunction()
cz_link_from_manual(proto ${data_dir}/proto)
cz_link_from_manual(client/include ${CMAKE_INSTALL_INCLUDEDIR})

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/collizone)
install(EXPORT collizone NAMESPACE collizone:: FILE collizoneConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(collizoneConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/collizoneConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library ${libraries})
  configure_file(${library}.pc.in ${library}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(NOT COLLIZONE_COMMAND)
  return()
endif()

install(TARGETS collizone_cli)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config DESTINATION ${data_dir})
cz_link_from_manual(config ${data_dir}/config)
foreach(script make-certificates make-secrets)
  install(PROGRAMS ${script} TYPE BIN RENAME collizone-${script})
  install(FILES manual/collizone-make-secrets.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME collizone-${script}.1)
endforeach()

# systemd looks in lib, whatever the system's folder for libraries is called.
install(FILES systemd/collizone.service systemd/collizone-worker.service DESTINATION lib/systemd/system)
install(FILES systemd/collizone.conf DESTINATION lib/sysusers.d)
install(FILES systemd/server.yaml systemd/worker.yaml DESTINATION ${data_dir}/systemd)

set(share ${CMAKE_INSTALL_DATAROOTDIR})
install(FILES completion/collizone.bash DESTINATION ${share}/bash-completion/completions RENAME collizone)
install(FILES completion/collizone.zsh DESTINATION ${share}/zsh/site-functions RENAME _collizone)
install(FILES completion/collizone.fish DESTINATION ${share}/fish/vendor_completions.d)

# The command writes its own pages, so it must run on this machine.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT man1/collizone.1 DEPENDS collizone_cli manual/write.cmake
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:collizone_cli> -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/man1
      -P ${CMAKE_CURRENT_SOURCE_DIR}/manual/write.cmake)
  add_custom_target(collizone_manual ALL DEPENDS man1/collizone.1)
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 TYPE MAN)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(debian/package.cmake)
endif()
