# 225 soft cubes fall through a box of 10 by 10 by 7 cells, in which two sets of obstacles come and go.
world: {steps: 1000}
shapes:
  cube:
    type: mesh
    scale: 0.08
    vertices: [[-1, -1, -1], [1, -1, -1], [-1, 1, -1], [1, 1, -1], [-1, -1, 1], [1, -1, 1], [-1, 1, 1], [1, 1, 1]]
    triangles: [[0, 2, 3], [0, 3, 1], [4, 5, 7], [4, 7, 6], [0, 1, 5], [0, 5, 4],
                [2, 6, 7], [2, 7, 3], [0, 4, 6], [0, 6, 2], [1, 3, 7], [1, 7, 5]]
bodies:
  - name: box
    shape: {type: cavity, grid: [10, 10, 7], size: [5, 5, 3.5]}
    angular_velocity: [0.5, 0, 0]
    shutters:
      - {period: 300, until: 180, cells: [211, 212, 214, 215, 217, 218, 241, 242, 244, 245, 247, 248, 271, 272, 274, 275, 277, 278]}
      - {period: 300, from: 30, until: 260, cells: [
          100, 103, 106, 109, 120, 123, 126, 129, 140, 143, 146, 149, 160, 163, 166, 169, 180, 183, 186, 189]}
  - name: cube
    shape: cube
    repeat: {grid: [15, 15, 1], spacing: [0.31, 0.31, 0], seed: 1}
    position: [-2.17, -2.17, 1.3]
    orientation: random
    friction: 0.3
    collides_with: []
    inside: {cavity: box, model: soft, damping: 0.02}
