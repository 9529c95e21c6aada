# collizone load --local 2 --scenario config/load/clustered.yaml
# Nine bodies in ten are in a few dense heaps, so equal shares of space are unequal shares of work.
name: clustered
clients: 8
bodies: 5000
density: 0.02
clusters: {count: 6, share: 0.9, density: 0.6}
shapes:
  - {type: sphere, radius: 0.5}
  - {type: box, size: [0.9, 0.7, 0.5]}
  - {type: capsule, radius: 0.25, length: 0.7}
  - {type: cylinder, radius: 0.35, length: 0.8}
  - {type: cone, radius: 0.45, length: 0.9}
  - {type: ellipsoid, radii: [0.6, 0.4, 0.3]}
