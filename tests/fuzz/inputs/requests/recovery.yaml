# Workers are lost between ticks and in the middle of one.
workers: 3
order: 5
checkpoint_ticks: 2
acts:
  - {request: {create_world: {settings: {name: w, zone_size: 1, spread: true, dt: 0.001, substeps: 1}}}}
  - {request: {add_shapes: {shapes: [{type: box, size: [1, 1, 1]}]}}}
  - {request: {edit: {add: {ids: [1, 2, 3], shapes: [1, 1, 1], motions: [dynamic, dynamic, kinematic], positions: [-1, 0, 0, 0, 0, 0, 1, 0, 0]}}}}
  - {request: {step: {}}, repeats: 2}
  - {request: {edit: {move: {ids: [3], positions: [0, 1, 0]}}}, lose_worker: 1}
  - {request: {step: {}}, events: 9, lose_worker: 2}
  - {request: {read_bodies: {}}, add_worker: true}
  - {request: {step: {}}}
