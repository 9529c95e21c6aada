cz_part(cz_test_sockets SOURCES fetch.c sockets.c LINK cz_net PkgConfig::CHECK m)

cz_test(net_http SOURCES http.c LINK cz_test_sockets cz_daemon)
cz_test(net_pack SOURCES draw.c pack.c LINK cz_test_sockets)
cz_test(net_spool SOURCES draw.c spool.c LINK cz_host cz_test_process)
cz_test(net_sequence SOURCES sequence.c LINK cz_net)
cz_test(net_remote SOURCES remote.c ${PROJECT_SOURCE_DIR}/client/lib/remote.c LINK cz_test_sockets cz_test_process)

pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)
cz_test(net_mesh
  SOURCES mesh.c ${PROJECT_SOURCE_DIR}/server/daemon/mesh.c ${PROJECT_SOURCE_DIR}/server/daemon/inbound.c
    ${PROJECT_SOURCE_DIR}/server/daemon/verdicts.c ${PROJECT_SOURCE_DIR}/server/host/spool.c
  LINK cz_test_sockets PkgConfig::LIBUV)
