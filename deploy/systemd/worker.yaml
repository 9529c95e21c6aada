# /etc/collizone/worker.yaml, for collizone-worker.service. config/worker.yaml explains every key.

# The coordinator, by a name in its certificate that all machines resolve to its network address.
join: tls+tcp://first.example.org:7460

# One for each core that the machine can spare.
workers: 2

# The others dial this port, on the interface that reaches the coordinator. `advertise` names another address.
listen: tls+tcp://0.0.0.0:7461
http: https://0.0.0.0:9461

token_file: /etc/collizone/worker.token
tls_ca: /etc/collizone/ca.crt
tls_cert: /etc/collizone/worker.crt
tls_key: /etc/collizone/worker.key
