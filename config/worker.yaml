# collizone worker --config config/worker.yaml
# The environment (COLLIZONE_JOIN and so on) beats this file, and flags beat both.

# The coordinator, at the URL that its clients use.
join: tcp://127.0.0.1:7460

# A token with the role worker. Off loopback it needs one, or `auth: none`. See docs/security.md.
# token_file: /etc/collizone/worker.token

# For a tls+tcp:// coordinator, as deploy/make-certificates makes them. tls_name is the name in the
# coordinator's certificate, if that is not the host of `join`.
# tls_cert: /etc/collizone/worker.crt
# tls_key: /etc/collizone/worker.key
# tls_ca: /etc/collizone/ca.crt
# tls_name: first.example.org

# Worker threads in this process. They share one port.
workers: 1

# Where the coordinator and the other workers connect. Left out, it is a free port on the interface that
# reaches the coordinator. Fix the port if a firewall has to know it.
# listen: tcp://0.0.0.0:7461

# The address that they dial, if it is not that one, as behind a port mapping. Port 0 stands for the port
# that is listened on.
# advertise: tcp://worker-1.example.org:7461

# Seconds that it waits, after SIGINT or SIGTERM, for its work to be moved to other workers. With 0 it leaves at
# once, and the worlds that used it go back to a checkpoint.
drain_timeout: 25

# Seconds that a thread may be stuck before the process exits with 1, for its supervisor to restart. 0: for ever.
watchdog_timeout: 120

# Where /healthz and /metrics are served: HOST:PORT, or a port on loopback. Left out, there is no HTTP.
# http: 127.0.0.1:9461

# error, warning, info or debug.
log_level: info
