# A pile across a border, exported with a push and an edit waiting, and then stepped, edited and exported again.
workers: 2
order: 2
acts:
  - {request: {create_world: {settings: {name: w, zone_size: 1, spread: true, substeps: 2, dt: 0.001}}}}
  - {request: {add_shapes: {shapes: [{type: sphere, radius: 0.5}, {type: box, size: [1, 1, 1]},
      {type: convex, vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0.6, 0.6, 0.6]}, {type: plane},
      {type: capsule, radius: 0.2, length: 1}, {type: cylinder, radius: 0.4, length: 1},
      {type: cone, radius: 0.5, length: 1}, {type: ellipsoid, radii: [0.3, 0.5, 9]}]}}}
  - request:
      edit:
        add:
          ids: [1, 2, 3, 4, 5, 6]
          shapes: [4, 2, 3, 1, 6, 2]
          motions: [static, dynamic, dynamic, dynamic, dynamic, kinematic]
          masses: [0, 1, 1, 1, 1, 1]
          positions: [0, 0, 0, -0.5, 0, 0.5, 0, 0, 0, -0.5, 0, 1.5, -0.5, 0.9, 0.5, -1.5, 0, 0.5]
  - {request: {step: {}}, repeats: 1}
  - {request: {edit: {push: {ids: [2, 4], forces: [9, 0, 0, 0, 0, 1], impulses: [0, 0, 0, 400, 0, 0], lasting: [true, false]}}}}
  - {request: {edit: {tick: 3, change: {ids: [3], motions: [kinematic]}}}}
  - {request: {export_world: {}}}
  - {request: {delete_worlds: {names: [w]}}}
  - {request: {import_world: {driver: true, claim: true}}}
  - {request: {step: {}}, repeats: 1}
  - {request: {edit: {remove: {ids: [5]}}}}
  - {request: {step: {only_changes: true}}}
  - {request: {read_bodies: {}}}
  - {request: {export_world: {}}}
