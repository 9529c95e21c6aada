cz_schema(cz_config_schema config)
cz_part(cz_daemon
  SOURCES admissions.c config.c inbound.c log.c membership.c mesh.c runtime.c serve.c work.c
  LINK cz_config_schema cz_host cz_net cz_text)
