# Bodies that tumble over each other, so that one rounding that differs soon shows in the contacts.
world: {steps: 70}
bodies:
  - {name: floor, motion: static, shape: {type: plane}}
  - name: toy
    motion: dynamic
    shape:
      - {type: sphere, radius: 0.05}
      - {type: box, size: [0.1, 0.08, 0.06]}
      - {type: cone, radius: 0.05, length: 0.1}
      - {type: convex, vertices: [[0, 0, 0.06], [0.06, 0, -0.02], [-0.03, 0.05, -0.02], [-0.03, -0.05, -0.02]]}
    orientation: random
    position: [0, 0, 0.1]
    repeat: {grid: [2, 2, 4], spacing: 0.16, jitter: [0.01, 0.01, 0]}
