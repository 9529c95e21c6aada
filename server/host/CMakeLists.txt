pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)

cz_part(cz_host SOURCES host.c mailbox.c residents.c spool.c watchdog.c LINK cz_worker cz_coordinator PkgConfig::LIBUV)
