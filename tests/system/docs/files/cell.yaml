world: {steps: 10}
bodies:
  - {name: table, motion: static, shape: {type: box, size: [1, 1, 0.1]}}
  - {name: tool, shape: {type: sphere, radius: 0.05}, position: [0, 0, 0.5]}
