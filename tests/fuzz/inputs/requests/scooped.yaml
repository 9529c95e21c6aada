# A sheet whose vertices jump through a continuous ball and a compound.
workers: 2
checkpoint_ticks: 2
acts:
  - {request: {create_world: {settings: {name: w, dt: 0.01, zone_size: 1, spread: true, continuous: true}}}}
  - request:
      add_shapes:
        shapes:
          - {type: mesh, vertices: [-2, -2, 0, 2, -2, 0, 0, 2, 0], triangles: [0, 1, 2]}
          - {type: sphere, radius: 0.1}
          - {type: compound, parts: [{type: box, size: [0.2, 0.2, 0.2]}, {type: sphere, radius: 0.1, position: [0.2, 0, 0]}]}
  - request:
      edit:
        add:
          ids: [1, 2, 3]
          shapes: [1, 2, 3]
          motions: [kinematic, dynamic, dynamic]
          positions: [0, 0, 0, -0.5, 0, 0.1, 0.2, 0, 0.1]
  - {request: {step: {}}, repeats: 1}
  - {request: {edit: {deform: {ids: [1], vertices: [{values: [-2, -2, 1, 2, -2, 1, 0, 2, 1.5]}]}}}}
  - {request: {step: {}}, repeats: 2}
