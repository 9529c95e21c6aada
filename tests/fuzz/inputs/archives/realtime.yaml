# The realtime clock, which runs on after the import, and then loses a worker.
workers: 2
order: 4
acts:
  - {request: {create_world: {driver: false, settings: {name: w, clock: realtime, drivers: 0, zone_size: 1, spread: true, dt: 0.002, substeps: 2}}}}
  - {request: {add_shapes: {shapes: [{type: sphere, radius: 0.6}, {type: box, size: [9, 9, 1]}]}}}
  - request:
      edit:
        add:
          ids: [1, 2, 3, 4]
          shapes: [1, 1, 1, 2]
          motions: [dynamic, dynamic, kinematic, static]
          rates: [1000, 0, 250, 0]
          positions: [-0.55, 0, 0, 0.55, 0, 0, 1.5, 0, 0, 0, 0, -1.1]
  - {request: {subscribe: {poses: true}}, milliseconds: 6}
  - {request: {export_world: {}}, milliseconds: 2}
  - {request: {delete_worlds: {names: [w]}}}
  - {request: {import_world: {claim: true}}}
  - {request: {subscribe: {poses: true}}, milliseconds: 4}
  - {request: {poll: {}}, milliseconds: 2, lose_worker: 1}
  - {request: {edit: {move: {ids: [3], positions: [-1.5, 0, 0]}}}, milliseconds: 4}
  - {request: {export_world: {}}, milliseconds: 2}
