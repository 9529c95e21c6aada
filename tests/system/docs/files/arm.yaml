bodies:
  - {name: arm, shape: {type: capsule, radius: 0.05, length: 0.4}, position: [0.3, 0, 0.5]}
