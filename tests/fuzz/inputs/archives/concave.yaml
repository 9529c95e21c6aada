# A mesh, a compound and a height field, with their contacts.
workers: 2
order: 1
instalment_pairs: 2
acts:
  - {request: {create_world: {settings: {name: w, dt: 0.1, margin: 0.1, zone_size: 1, spread: true}}}}
  - request:
      add_shapes:
        shapes: &shapes
          - {type: mesh, vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1], triangles: [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3],
             thickness: 0.01}
          - {type: compound, parts: [{type: sphere, radius: 0.3}, {type: box, size: [1, 0.2, 0.2], position: [0.5, 0, 0]},
             {type: convex, vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0], orientation: [0, 1, 0, 1]}]}
          - {type: heightfield, size: [4, 4], columns: 3, heights: [0, 0.2, 0, 0.1, 0, -0.3]}
          - {type: sphere, radius: 0.05}
  - request:
      edit:
        add:
          ids: [1, 2, 3, 4, 5, 6]
          shapes: [1, 2, 3, 4, 2, 1]
          positions: [-1, 0, 0, 0, 0, 0.2, 0, 0, 0, -0.8, 0.2, 0.2, 0.5, 0.1, 0.3, -0.5, 0.1, 0]
          velocities: [5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -5, 0, 0, 0, 0, 0]
  - {request: {step: {}}, repeats: 1}
  - {request: {edit: {change: {ids: [2], motions: [dynamic]}}}}
  - {request: {step: {only_changes: true}}}
  - {request: {read_shapes: {ids: [1, 2, 3]}}}
  - {request: {export_world: {}}}
  - {request: {delete_worlds: {names: [w]}}}
  - {request: {import_world: {claim: true, driver: true}}}
  - {request: {step: {}}, repeats: 1}
