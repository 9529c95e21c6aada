# 1,000 particles tumble in a column of 5 by 5 by 28 hexahedra, which turns end over end and bends.
world: {steps: 1000}
shapes:
  layer:
    type: cloud
    thickness: 0.03
    vertices: [
      [-0.2, -0.2, 0], [-0.1, -0.2, 0], [0, -0.2, 0], [0.1, -0.2, 0], [0.2, -0.2, 0],
      [-0.2, -0.1, 0], [-0.1, -0.1, 0], [0, -0.1, 0], [0.1, -0.1, 0], [0.2, -0.1, 0],
      [-0.2, 0, 0], [-0.1, 0, 0], [0, 0, 0], [0.1, 0, 0], [0.2, 0, 0],
      [-0.2, 0.1, 0], [-0.1, 0.1, 0], [0, 0.1, 0], [0.1, 0.1, 0], [0.2, 0.1, 0],
      [-0.2, 0.2, 0], [-0.1, 0.2, 0], [0, 0.2, 0], [0.1, 0.2, 0], [0.2, 0.2, 0],
    ]
bodies:
  - name: column
    shape: {type: cavity, grid: [5, 5, 28], size: [0.6, 0.6, 3.36]}
    angular_velocity: [0, 1.2, 0.4]
    waves:
      - {period: 2.5, wavelength: [0, 0, 4], shift: [0.25, 0.1, 0], swell: [0.2, -0.2, 0]}
  - name: particles
    shape: layer
    repeat: {grid: [1, 1, 40], spacing: [0, 0, 0.07], jitter: [0.04, 0.04, 0], seed: 1}
    position: [0, 0, -1.365]
    friction: 0.1
    restitution: 0.6
    collides_with: []
    inside: {cavity: column, model: falling}
