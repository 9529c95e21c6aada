# Bodies of every shape, with names, layers and an ignored pair, imported and then watched and searched.
workers: 2
order: 1
instalment_pairs: 2
acts:
  - {request: {create_world: {settings: {name: w, dt: 0.1, margin: 0.1, zone_size: 1, spread: true}}}}
  - {request: {add_shapes: {shapes: [{type: sphere, radius: 0.5}, {type: box, size: [1, 1, 1]},
      {type: convex, vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0.6, 0.6, 0.6]}, {type: plane},
      {type: capsule, radius: 0.2, length: 1}, {type: cylinder, radius: 0.4, length: 1},
      {type: cone, radius: 0.5, length: 1}, {type: ellipsoid, radii: [0.3, 0.5, 9]}]}}}
  - {request: {layers: {names: [a, b]}}}
  - request:
      edit:
        add:
          ids: [1, 2, 3, 4, 5, 6, 7, 8]
          names: [a, b, "", "", "", "", "", ""]
          shapes: [1, 2, 3, 4, 5, 6, 7, 8]
          motions: [kinematic, kinematic, kinematic, static, kinematic, kinematic, kinematic, kinematic]
          positions: [-1, 0, 0, 0, 0, 0, 0.5, 0.2, 0, 0, 0, 0, 1, 1, 0, -1, 1, 0, 2, 0, 0, 0, -1, 0]
          velocities: [9, 0, 0, 0, 0, 0, -5, 0, 0, 0, 0, 0, 0, -7, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0]
  - {request: {step: {}}, repeats: 1}
  - {request: {edit: {move: {ids: [2], positions: [1, 1, 0], orientations: [0, 0, 1, 1]}}}}
  - {request: {edit: {ignore: {ids: [1, 2]}}}}
  - {request: {edit: {tick: 3, change: {ids: [3], shapes: [1], margins: [0.5], layers: [3], sensors: [true]}}}}
  - {request: {step: {only_changes: true}}}
  - {request: {edit: {tick: 4, add: {ids: [0], shapes: [2]}}}}
  - {request: {export_world: {}}}
  - {request: {delete_worlds: {names: [w]}}}
  - {request: {import_world: {name: copy, driver: true, claim: true}}}
  - {request: {subscribe: {poses: true}}}
  - {request: {search: {kind: nearest, positions: [0, 3, 4]}}}
  - {request: {step: {}}}
  - {request: {poll: {}}}
  - {request: {add_shapes: {shapes: [{type: sphere, radius: 2}]}}}
  - {request: {edit: {remove: {ids: [7]}}}}
  - {request: {remove_shapes: {ids: [7]}}}
  - {request: {step: {}}}
  - {request: {export_world: {}}}
