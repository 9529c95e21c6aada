# Each kind of search, and a query.
workers: 2
acts:
  - {request: {create_world: {settings: {name: w, zone_size: 1, spread: true}}}}
  - {request: {add_shapes: {shapes: [{type: sphere, radius: 0.5}, {type: box, size: [1, 1, 1]},
      {type: convex, vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0.6, 0.6, 0.6]}, {type: plane},
      {type: capsule, radius: 0.2, length: 1}, {type: cylinder, radius: 0.4, length: 1},
      {type: cone, radius: 0.5, length: 1}, {type: ellipsoid, radii: [0.3, 0.5, 9]}]}}}
  - {request: {edit: {add: {ids: [1, 2, 3, 4], shapes: [1, 2, 3, 4], positions: [-1, 0, 1, 0, 0, 1, 2, 0, 1, 0, 0, 0]}}}}
  - {request: {search: {kind: rays, positions: [0, 0, 5, -4, 0, 1], directions: [0, 0, -1, 1, 0, 0], limits: [9]}}}
  - {request: {search: {kind: casts, shapes: [6], positions: [5, 0, 1], directions: [-1, 0, 0], excluded: [2]}}}
  - {request: {search: {kind: overlaps, shapes: [2], positions: [0, 0, 1], orientations: [0, 0, 0, 1], limits: [1]}}}
  - {request: {search: {kind: nearest, positions: [0, 3, 4]}}}
  - {request: {search: {kind: placements, bodies: [1, 2], positions: [2, 0, 1, 2, 1, 1], measure: true, reach: 2}}}
  - request:
      query:
        shapes: [{type: box, size: [1, 2, 3]}, {type: cone, radius: 1, length: 1}]
        pairs: [0, 1]
        poses: [0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 1, 0, 1]
  - {request: {status: {}}}
