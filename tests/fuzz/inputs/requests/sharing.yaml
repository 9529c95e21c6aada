# Clients that follow a world, trade its bodies and leave, on enough workers for a census.
workers: 5
order: 3
acts:
  - {request: {create_world: {keep: true, settings: {name: w, zone_size: 1, spread: true, deadline: 0.01}}}}
  - {request: {add_shapes: {shapes: [{type: sphere, radius: 1}]}}}
  - {request: {id: 1, edit: {add: {ids: [0, 0, 0], shapes: [1, 1, 1], positions: [0, 0, 0, 1, 1, 0, -1, 0, 0]}}}, repeats: 1}
  - {client: 1, request: {join_world: {name: w, keep: true}}}
  - {client: 2, request: {join_world: {name: w, driver: false}}}
  - {client: 2, request: {subscribe: {poses: true, bodies: [1, 2], region: [-5, -5, -5, 5, 5, 5]}}}
  - {client: 1, request: {ask: {ids: [2]}}}
  - {request: {step: {}}, milliseconds: 20}
  - {request: {transfer: {ids: [2], client: 2}}}
  - {client: 1, request: {step: {}}}
  - {client: 2, request: {poll: {}}}
  - {client: 2, request: {read_shapes: {ids: [1]}}}
  - {client: 2, request: {read_layers: {}}, disconnect: true}
  - {client: 1, request: {leave_world: {}}}
  - {request: {step: {}}, milliseconds: 4000}
  - {request: {delete_worlds: {names: [w]}}}
  - {request: {goodbye: {}}}
