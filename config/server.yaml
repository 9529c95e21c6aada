# collizone serve --config config/server.yaml
# The values shown are the defaults. The environment (COLLIZONE_LISTEN and so on) beats this file, and flags
# beat both.

# Where clients and workers connect: tcp://HOST:PORT, tls+tcp://HOST:PORT or ipc://PATH. Use
# tls+tcp://0.0.0.0:7460 to serve other machines, which needs the next two settings. See docs/security.md.
listen: tcp://127.0.0.1:7460

# The file that `collizone token new` adds to. Or `auth: none`, on a network where all may have full control.
# tokens: /etc/collizone/tokens

# For tls+tcp://, as deploy/make-certificates makes them. With tls_client_ca, whoever connects needs a
# certificate too.
# tls_cert: /etc/collizone/coordinator.crt
# tls_key: /etc/collizone/coordinator.key
# tls_ca: /etc/collizone/ca.crt
# tls_worker_name: worker
# tls_client_ca: /etc/collizone/ca.crt

# Connections that have authenticated, those that have not, and the seconds that those have to do so.
max_connections: 8192
max_strangers: 512
auth_timeout: 10

# Seconds after which a client's machine that acknowledges nothing counts as gone.
keepalive_timeout: 10

# Workers in this process. Left out, there is one a core; with 0, worlds wait for `collizone worker`.
# workers: 4

# The directory that keeps the worlds across restarts. Left out, a restart starts empty. See docs/storage.md.
# data: /var/lib/collizone

# Seconds that it may take, after SIGTERM or SIGINT, to store the worlds as they stand. 0: it stops at once.
shutdown_timeout: 25

# Past one of these a request is refused; past max_pairs, that world stops. See docs/limits.md.
max_message_bytes: 1073741824       # of one request
max_decoded_bytes: 4294967296       # the memory of one request, once it is decoded
max_vertices: 4000000               # in one shape
max_triangles: 10000000             # in one mesh or height field
max_shapes: 16000000                # in one world
max_bodies: 16000000                # in one world
max_pairs: 20000000                 # of bodies whose bounds overlap, in one world
max_waiting_edit_bytes: 4294967296  # the memory of one world's edits that wait for their ticks
max_worlds: 4096
max_clients: 4096

# Seconds of silence after which a process counts as lost. Workers take this from the coordinator.
failure_timeout: 5

# Seconds that a thread may be stuck before the process exits with 1, for its supervisor to restart. 0: for ever.
watchdog_timeout: 120

# Where the viewer, /healthz and /metrics are served: HOST:PORT, or a port on loopback. Left out, there is no HTTP.
# http: 127.0.0.1:9460

# error, warning, info or debug.
log_level: info
