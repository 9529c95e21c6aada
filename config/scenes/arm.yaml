# An arm carries a block past a post, from one stand to another. docs/robot-tutorial.md checks its motions:
#   collizone run config/scenes/arm.yaml --motion config/scenes/arm/around.jsonl --interpolate --view
world: {dt: 0.05}
robots:
  - name: arm
    urdf: arm/arm.urdf
    srdf: arm/arm.srdf
    joints: {waist: -1, elbow: 1.57, wrist: 1.57, grip: 0.045}
shapes:
  stand: {type: cylinder, radius: 0.06, length: 0.15}
bodies:
  - {name: floor, motion: static, shape: {type: plane}}
  - {name: post, motion: static, shape: {type: cylinder, radius: 0.01, length: 0.7}, position: [0.52, 0, 0.35]}
  - {name: near-stand, motion: static, shape: stand, position: [0.27, -0.42, 0.075]}
  - {name: far-stand, motion: static, shape: stand, position: [0.27, 0.42, 0.075]}
  - name: block
    shape: {type: box, size: [0.04, 0.04, 0.06]}
    position: [0.27, -0.42, 0.18]
    orientation: {axis: [0, 0, 1], degrees: -57.3}
ignore:
  - [block, near-stand]
  - [block, far-stand]
  - [block, arm/left_finger]
  - [block, arm/right_finger]
