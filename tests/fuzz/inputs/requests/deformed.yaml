# Meshes are deformed, meet each other and themselves, migrate, are searched, and outlast a worker.
workers: 3
order: 2
checkpoint_ticks: 2
acts:
  - {request: {create_world: {settings: {name: w, dt: 0.1, margin: 0.1, zone_size: 1, spread: true}}}}
  - request:
      add_shapes:
        shapes:
          - {type: mesh, vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1], triangles: [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]}
          - {type: mesh, vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0, 2, 0, 0, 3, 0, 0, 2, 1, 0], triangles: [0, 1, 2, 3, 4, 5],
             thickness: 0.01, self_collision: true, accelerator: grid}
          - {type: sphere, radius: 0.05}
  - request:
      edit:
        add:
          ids: [1, 2, 3]
          shapes: [1, 2, 3]
          positions: [-1, 0, 0, 0, 0, 0.2, -0.8, 0.2, 0.2]
          velocities: [5, 0, 0, 0, 0, 0, 0, 0, 0]
  - request:
      edit:
        deform:
          ids: [1, 2]
          vertices:
            - {values: [0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 1.5]}
            - {values: [0, 0, 0, 1, 0, 0, 0, 1, 0, 0.2, 0.2, -1, 0.3, 0.2, 1, 2, 1, 0]}
  - {request: {step: {}}, repeats: 1}
  - {request: {edit: {deform: {ids: [1], vertices: [{values: [0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 1]}]}}}}
  - {request: {search: {kind: rays, positions: [0.2, 0.2, 5], directions: [0, 0, -1]}}}
  - {request: {step: {}}, events: 9, lose_worker: 2}
  - {request: {read_bodies: {}}}
  - {request: {step: {}}, repeats: 1}
