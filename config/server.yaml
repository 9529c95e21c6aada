# collizone serve --config config/server.yaml
# The values shown are the defaults. The environment (COLLIZONE_LISTEN and so on) beats this file, and flags
# beat both.

# Where clients and workers connect: tcp://HOST:PORT or ipc://PATH. Use tcp://0.0.0.0:7460 to serve other
# machines, and only on a network that you trust: there is no authentication.
listen: tcp://127.0.0.1:7460

# Workers in this process. Left out, there is one a core; with 0, worlds wait for `collizone worker`.
# workers: 4

# The largest request that a client may send.
max_message_bytes: 1073741824

# Seconds of silence after which a process counts as lost. Workers take this from the coordinator.
failure_timeout: 5

# Where /healthz and /metrics are served: HOST:PORT, or a port on loopback. Left out, there is no HTTP.
# http: 127.0.0.1:9460

# error, warning, info or debug.
log_level: info
