# Fast continuous bodies that cross borders, through a lost worker, and a batch of sweeps.
workers: 3
order: 2
checkpoint_ticks: 2
acts:
  - {request: {create_world: {settings: {name: w, zone_size: 2, spread: true}}}}
  - {request: {add_shapes: {shapes: [{type: sphere, radius: 0.1}, {type: box, size: [0, 2, 2]},
      {type: mesh, vertices: [0, -1, -1, 0, 1, -1, 0, 0, 1], triangles: [0, 1, 2]}]}}}
  - request:
      edit:
        add:
          ids: [1, 2, 3, 4]
          shapes: [1, 1, 2, 3]
          continuous: [true, false, false, true]
          positions: [-7, 0, 0, 8, 0, 0, -1, 0, 0, 3, 0, 0]
          velocities: [500, 0, 0, -500, 0, 0, 0, 0, 0, 0, 0, 0]
          angular_velocities: [0, 0, 0, 0, 0, 0, 0, 0, 300, 50, 0, 0]
  - {request: {step: {}}, repeats: 2}
  - {request: {edit: {change: {ids: [2], continuous: [true], positions: [5, 0, 0]}}}, lose_worker: 1}
  - {request: {step: {}}}
  - {request: {step: {}}}
  - request:
      sweep:
        kinds: [vertex_triangle, edge_edge]
        starts: [0, 0, 1, -1, -1, 0, 1, -1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 2, 0, 0, 3, 0, 0]
        ends: [0, 0, -3, -1, -1, 0, 1, -1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -2, 0, 0, -1, 0, 0]
        thicknesses: [0.1, 0]
