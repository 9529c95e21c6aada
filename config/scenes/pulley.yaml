# A stiff cable is thrown at a pulley of 14,080 triangles, and whips round it. As in Raghupathi's thesis it has 100
# particles, weighs 0.7 kg, and each link has 1.38 MN/m.
world: {dt: 0.002, steps: 1000, gravity: [0, 0, -10]}
bodies:
  - name: cable
    motion: dynamic
    mass: 0.7
    position: [0, 0.003, 0.3]
    velocity: [0, 0, -2]
    shape: {type: cable, length: 2, segments: 99, radius: 0.005, stretching: 27880, bending: 0.0001, damping: 0.001, drag: 0.2}
  - {name: pulley, motion: static, shape: pulley, orientation: {axis: [1, 0, 0], degrees: 90}}
shapes:
  pulley:
    type: mesh
    segments: 220
    profile: [
      [0.24, -0.05], [0.235156, -0.046875], [0.230625, -0.04375], [0.226406, -0.040625], [0.2225, -0.0375],
      [0.218906, -0.034375], [0.215625, -0.03125], [0.212656, -0.028125], [0.21, -0.025], [0.207656, -0.021875],
      [0.205625, -0.01875], [0.203906, -0.015625], [0.2025, -0.0125], [0.201406, -0.009375], [0.200625, -0.00625],
      [0.200156, -0.003125], [0.2, 0], [0.200156, 0.003125], [0.200625, 0.00625], [0.201406, 0.009375],
      [0.2025, 0.0125], [0.203906, 0.015625], [0.205625, 0.01875], [0.207656, 0.021875], [0.21, 0.025],
      [0.212656, 0.028125], [0.215625, 0.03125], [0.218906, 0.034375], [0.2225, 0.0375], [0.226406, 0.040625],
      [0.230625, 0.04375], [0.235156, 0.046875], [0.24, 0.05]]
