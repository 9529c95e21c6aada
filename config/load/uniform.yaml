# collizone load --local 2 --scenario config/load/uniform.yaml
# Bodies spread evenly, all moving. The values shown are the defaults, and flags beat them.
name: uniform
clients: 4
bodies: 2000    # of all clients together
steps: 300      # timed ticks
warmup: 10      # ticks before those
rate: 0         # ticks a second; 0 closes the loop
seed: 1

dt: 0.01        # seconds of motion a tick, whatever the rate
margin: 0.02
spread: true    # use every worker, however small the world
only_changes: false   # true: reports leave out the contacts that persist

density: 0.15   # bodies in a cubic metre; the space grows with the bodies
speed: 2        # metres a second
spin: 2         # radians a second
moving: 1       # the share of the bodies that move
lifetime: 0     # ticks until a body is replaced by a new one; 0 is never

shapes:
  - {type: sphere, radius: 0.5}
  - {type: box, size: [0.9, 0.7, 0.5]}
  - {type: capsule, radius: 0.25, length: 0.7}
  - type: convex
    vertices:
      - [0.55, 0.05, -0.1]
      - [-0.5, 0.1, 0.15]
      - [0.1, 0.5, 0.2]
      - [-0.05, -0.55, 0.1]
      - [0.05, -0.1, 0.55]
      - [-0.1, 0.05, -0.5]
      - [0.35, 0.35, -0.3]
      - [-0.35, 0.4, -0.2]
      - [0.35, -0.35, -0.25]
      - [0.4, -0.25, 0.3]
      - [-0.35, -0.3, -0.3]
      - [-0.3, -0.25, 0.4]
