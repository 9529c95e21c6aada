# A coordinator and workers on one machine. docs/operations.md says how to make the folder `secrets` beside this file.
name: collizone

x-process: &process
  image: collizone:0.1.0
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    # The certificate is for the names that others use.
    test: [CMD, curl, --fail, --silent, --insecure, "https://127.0.0.1:9460/healthz"]
    interval: 10s
    timeout: 5s
    start_period: 60s

services:
  coordinator:
    <<: *process
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [serve, --workers, "0", --data, /var/lib/collizone]
    environment:
      COLLIZONE_LISTEN: tls+tcp://0.0.0.0:7460
      COLLIZONE_HTTP: https://0.0.0.0:9460
      COLLIZONE_TOKENS: /run/secrets/tokens
      COLLIZONE_TLS_CA: /run/secrets/ca.crt
      COLLIZONE_TLS_CERT: /run/secrets/coordinator.crt
      COLLIZONE_TLS_KEY: /run/secrets/coordinator.key
      COLLIZONE_TLS_WORKER_NAME: worker
      # Keep it below stop_grace_period.
      COLLIZONE_SHUTDOWN_TIMEOUT: "110"
    secrets: [tokens, ca.crt, coordinator.crt, coordinator.key]
    # /tmp takes the checkpoints of large worlds, which would otherwise stay in memory.
    volumes: ["data:/var/lib/collizone", /tmp]
    # Leave out 127.0.0.1 to serve other machines.
    ports: ["127.0.0.1:7460:7460", "127.0.0.1:9460:9460"]
    stop_grace_period: 120s

  worker:
    <<: *process
    pull_policy: never
    command: [worker, --join, "tls+tcp://coordinator:7460"]
    environment:
      # Each advertises its container's own address, which is the one that reaches the coordinator.
      COLLIZONE_LISTEN: tls+tcp://0.0.0.0:7461
      COLLIZONE_HTTP: https://0.0.0.0:9460
      COLLIZONE_TOKEN_FILE: /run/secrets/worker.token
      COLLIZONE_TLS_CA: /run/secrets/ca.crt
      COLLIZONE_TLS_CERT: /run/secrets/worker.crt
      COLLIZONE_TLS_KEY: /run/secrets/worker.key
    secrets: [worker.token, ca.crt, worker.crt, worker.key]
    depends_on: [coordinator]
    deploy: {replicas: 2}
    stop_grace_period: 30s

volumes:
  data:

secrets:
  tokens: {file: secrets/tokens}
  worker.token: {file: secrets/worker.token}
  ca.crt: {file: secrets/ca.crt}
  coordinator.crt: {file: secrets/coordinator.crt}
  coordinator.key: {file: secrets/coordinator.key}
  worker.crt: {file: secrets/worker.crt}
  worker.key: {file: secrets/worker.key}
