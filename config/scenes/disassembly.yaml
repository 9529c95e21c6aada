# A three-lobed rotor is screwed out of its ribbed housing, at a thousand ticks a second.
#
#   collizone run config/scenes/disassembly.yaml [--view]
#
# Both parts are Bézier patches, from disassembly/generate.py. Together they are cut into 576 * divisions^2 triangles:
# 4 gives 9,216, and 46 gives 1,218,816. With "type: patches" and no divisions, their true surfaces are measured.
world:
  name: disassembly
  dt: 0.001
  steps: 2000

shapes:
  housing: {type: mesh, file: disassembly/housing.bpt, scale: 0.001, divisions: &divisions 13}
  rotor: {type: mesh, file: disassembly/rotor.bpt, scale: 0.001, divisions: *divisions}

bodies:
  - {name: housing, shape: housing, motion: static}
  - name: rotor
    shape: rotor
    velocity: [0, 0, 0.05]
    angular_velocity: [0, 0, 1.3089969389957472]   # a turn in 240 mm

monitors:
  - name: fit
    bodies: [housing, rotor]
    distance: 0.003
    mode: search
