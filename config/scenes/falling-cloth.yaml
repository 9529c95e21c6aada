# The cloth of pinned-cloth.yaml is dropped upright on a floor, and crumples. It leans a little, or it would stand.
world: {dt: 0.005, steps: 400, gravity: [0, 0, -10]}
bodies:
  - {name: floor, motion: static, shape: {type: plane}}
  - name: cloth
    motion: dynamic
    mass: 1
    position: [0, 0, 0.61]
    orientation: {axis: [1, -0.02, 0.02], degrees: 88.3}
    shape: {type: cloth, size: [1, 1], grid: [20, 20], thickness: 0.01, stretching: 100, bending: 0.00001, drag: 0.5}
