cz_schema(cz_config_schema config)
cz_part(cz_daemon
  SOURCES admissions.c config.c http.c http_head.c inbound.c insider.c log.c membership.c mesh.c metrics.c runtime.c
    serve.c verdicts.c work.c
  LINK cz_config_schema cz_host cz_net cz_text)
