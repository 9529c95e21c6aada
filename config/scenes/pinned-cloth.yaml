# A square metre of cloth is held by its four middle vertices, and folds against itself. As in Raghupathi's thesis it
# has 20 by 20 particles, weighs 1 kg, and each edge has 100 N/m.
world: {dt: 0.005, steps: 600, gravity: [0, 0, -10]}
bodies:
  - name: cloth
    motion: dynamic
    mass: 1
    position: [0, 0, 1]
    shape: {type: cloth, size: [1, 1], grid: [20, 20], thickness: 0.01, stretching: 100, bending: 0.00001, drag: 0.5}
    pins: {region: [[-0.03, -0.03, 0], [0.03, 0.03, 0]]}
