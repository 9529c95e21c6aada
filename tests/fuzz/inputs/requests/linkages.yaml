# Searches of configurations and paths. The last is long enough to take a survey first.
workers: 2
acts:
  - {request: {create_world: {settings: {name: w, zone_size: 1, spread: true}}}}
  - {request: {add_shapes: {shapes: [{type: sphere, radius: 0.5}, {type: box, size: [1, 1, 1]}, {type: plane},
      {type: mesh, vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0], triangles: [0, 1, 2]}]}}}
  - {request: {edit: {add: {ids: [1, 2, 3, 4], shapes: [1, 2, 3, 4], positions: [-1, 0, 1, 0, 0, 1, 0, 0, -2, 2, 1, 0]}}}}
  - request:
      search:
        kind: configurations
        bodies: [1, 2]
        measure: true
        linkage: &arm
          {parents: [0, 1], origins: [0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0, 1], joints: [turns, slides],
           axes: [0, 0, 1, 1, 0, 0], columns: [1, 1], multipliers: [1, 0.1], offsets: [0, 0.5], frames: [0, 1],
           questions: 2, width: 1, values: [0, 1]}
  - {request: {search: {kind: configurations, bodies: [1, 2], clearance: 0.1, linkage: *arm}}}
  - request:
      search:
        kind: paths
        bodies: [1, 2]
        linkage: {<<: *arm, questions: 16, values: [1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2],
                  ends: [0, 1, 2, 3, -1, -2, -3, 4, 0, 1, 2, 3, -1, -2, -3, 4]}
