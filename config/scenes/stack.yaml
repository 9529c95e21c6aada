# Three towers of cubes and cylinders, each under a cone. They should stand, and fall asleep.
#
#   collizone run config/scenes/stack.yaml
world: {steps: 2000}
shapes:
  cube: {type: box, size: [0.2, 0.2, 0.2]}
  cylinder: {type: cylinder, radius: 0.1, length: 0.2}
  cone: {type: cone, radius: 0.09, length: 0.2}
bodies:
  - {name: floor, motion: static, shape: {type: plane}}
  - name: block
    motion: dynamic
    shape: [cube, cylinder]
    position: [0, 0, 0.1]
    repeat: {grid: [3, 1, 6], spacing: [0.3, 0, 0.2], jitter: [0.01, 0.01, 0]}
  - name: roof
    motion: dynamic
    shape: cone
    position: [0, 0, 1.3]
    repeat: {grid: [3, 1, 1], spacing: 0.3}
