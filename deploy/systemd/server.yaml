# /etc/collizone/server.yaml, for collizone.service. config/server.yaml explains every key.
listen: tls+tcp://0.0.0.0:7460
http: https://0.0.0.0:9460

# Workers are processes of their own, so that losing one does not take the coordinator with it.
workers: 0

# Seconds for the running ticks to end and the worlds to reach the disk, when it is stopped.
shutdown_timeout: 110

tokens: /etc/collizone/tokens
tls_ca: /etc/collizone/ca.crt
tls_cert: /etc/collizone/coordinator.crt
tls_key: /etc/collizone/coordinator.key
tls_worker_name: worker
