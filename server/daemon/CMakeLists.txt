pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.35)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

cz_part(cz_store SOURCES store_folder.c store_open.c store_tables.c store_write.c
  LINK cz_net PkgConfig::SQLITE PkgConfig::XXHASH)

cz_schema(cz_config_schema config tokens)
cz_part(cz_daemon
  SOURCES admissions.c config.c guard.c http.c http_head.c inbound.c insider.c log.c membership.c mesh.c metrics.c
    runtime.c screening.c serve.c store_clerk.c tokens.c verdicts.c work.c
  LINK cz_config_schema cz_host cz_net cz_store cz_text)
