# The .deb, which `cpack` makes in the build folder.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Collizone developers" CACHE STRING "The .deb's maintainer, as NAME <ADDRESS>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "distributed collision detection service")
set(CPACK_PACKAGE_DESCRIPTION "\
Simulators, robot planners and shared virtual scenes put their bodies in one
world, and get back what touches what, how deep, in which direction and with
what force. It runs inside a process or as a cluster, with the same answers.

This package has the command, the C libraries and their headers, the manual,
and systemd units, which it does not enable.")
set(CPACK_STRIP_FILES ON)
# Installing from the top would write install_manifest.txt, which is the record of a real install, and may be root's.
set(CPACK_INSTALL_CMAKE_PROJECTS "${CMAKE_CURRENT_BINARY_DIR};collizone;ALL;/")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/arrange.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsqlite3-0 (>= 3.35)") # for its SQL, which no symbol shows
# collizone-make-secrets runs openssl, and the units reload by procps's kill.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openssl, procps")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# CPack 3.25 writes no trigger for ldconfig, which Debian asks for.
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
