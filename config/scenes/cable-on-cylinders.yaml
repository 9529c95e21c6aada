# A cable with both ends pinned falls over two cylinders of 300 triangles each. It has the quadratic programme, whose
# contacts hardly yield, and may stretch by a tenth at most. The scene is that of Raghupathi's thesis.
world: {dt: 0.005, steps: 600, gravity: [0, 0, -10]}
shapes:
  cylinder: {type: mesh, segments: 50, profile: [[0, -0.2], [0.12, -0.2], [0.12, 0.2], [0, 0.2]]}
bodies:
  - name: cable
    motion: dynamic
    mass: 1
    shape:
      type: cable
      vertices: [[-1, 0, 0.3], [-0.6, 0, 0.8], [0, 0.01, 0.5], [0.6, 0, 0.8], [1, 0, 0.3]]
      segments: 79
      radius: 0.01
      stretching: 330
      drag: 1
      max_strain: 0.1
      response: programme
    pins: [0, -1]
  - {name: left, motion: static, shape: cylinder, position: [-0.35, 0, 0.1], orientation: {axis: [1, 0, 0], degrees: 90}}
  - {name: right, motion: static, shape: cylinder, position: [0.35, 0, 0.1], orientation: {axis: [1, 0, 0], degrees: 90}}
