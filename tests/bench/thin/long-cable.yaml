# It falls from level, with a pin at one end.
world: {dt: 0.002, gravity: [0, 0, -10]}
bodies:
  - name: cable
    motion: dynamic
    mass: 7
    shape: {type: cable, length: 20, segments: 1000, radius: 0.005, stretching: 27600, bending: 0.0001, damping: 0.001, drag: 0.2}
    pins: [0]
