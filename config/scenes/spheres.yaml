# 600 spheres fall on fixed, tilted bricks, roll off them, and come to rest in a bin.
#
#   collizone run config/scenes/spheres.yaml --workers 4
world: {steps: 1000}
shapes:
  brick: {type: box, size: [0.3, 0.2, 0.1]}
bodies:
  - name: ball
    motion: dynamic
    shape: {type: sphere, radius: 0.05}
    repeat: {count: 600, region: [[-0.55, -0.55, 1.7], [0.55, 0.55, 3.2]]}

  - name: upper-brick
    motion: static
    shape: brick
    position: [-0.3, -0.4, 1.4]
    orientation: {axis: [0, 1, 0], degrees: 30}
    repeat: {grid: [2, 3, 1], spacing: [0.55, 0.4, 0]}
  - name: lower-brick
    motion: static
    shape: brick
    position: [-0.25, -0.2, 0.9]
    orientation: {axis: [0, 1, 0], degrees: -30}
    repeat: {grid: [2, 2, 1], spacing: [0.55, 0.4, 0]}

  - {name: floor, motion: static, shape: {type: box, size: [1.6, 1.6, 0.2]}, position: [0, 0, -0.1]}
  - {name: side, motion: static, shape: {type: box, size: [0.2, 1.6, 4]}, position: [-0.7, 0, 2],
     repeat: {grid: [2, 1, 1], spacing: 1.4}}
  - {name: end, motion: static, shape: {type: box, size: [1.6, 0.2, 4]}, position: [0, -0.7, 2],
     repeat: {grid: [1, 2, 1], spacing: 1.4}}
