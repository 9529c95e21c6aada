# config/scenes/spheres.yaml without its bin: the spheres scatter, as in the scene of Dequidt and others.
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

  - {name: floor, motion: static, shape: {type: box, size: [100, 100, 0.2]}, position: [0, 0, -0.1]}
