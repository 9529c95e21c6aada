# collizone load --local 2 --scenario config/load/hot-spot.yaml
# A dense swarm crosses a thin crowd, and takes most of the work from one worker's zones to another's.
name: hot spot
clients: 8
bodies: 5000
steps: 600
density: 0.05
clusters: {count: 1, share: 0.4, density: 0.8, speed: 15}
