# A forklift crosses a yard, drives through a gate and slides its forks into a pallet. Does it fit?
#
#   collizone run config/scenes/forklift.yaml
#
# None of these shapes is convex. As hulls, the gate would be a wall and the pallet a block.
world:
  name: forklift
  dt: 0.02
  steps: 400
  margin: 0.05

shapes:
  wheel: {type: cylinder, radius: 0.2, length: 0.15}
  fork: {type: box, size: [1, 0.1, 0.04]}
  runner: {type: box, size: [1.2, 0.1, 0.12]}

bodies:
  # Contacts name a compound's parts by their place in its list, from 0.
  - name: forklift
    position: [-5, 0, 0.02]
    velocity: [1, 0, 0]
    shape:
      type: compound
      parts:
        - {type: box, size: [1.4, 0.9, 0.7], position: [0, 0, 0.55]}      # 0: the chassis
        - {type: box, size: [0.1, 0.7, 2.1], position: [0.76, 0, 1.15]}   # 1: the mast
        - {shape: fork, position: [1.31, -0.22, 0.07]}
        - {shape: fork, position: [1.31, 0.22, 0.07]}
        - &wheel {shape: wheel, position: [0.45, -0.52, 0.2], orientation: {axis: [1, 0, 0], degrees: 90}}
        - {<<: *wheel, position: [0.45, 0.52, 0.2]}
        - {<<: *wheel, position: [-0.45, -0.52, 0.2]}
        - {<<: *wheel, position: [-0.45, 0.52, 0.2]}

  - name: pallet
    motion: static
    position: [4.6, 0, 0]
    shape:
      type: compound
      parts:
        - {type: box, size: [1.2, 0.8, 0.02], position: [0, 0, 0.13]}
        - {shape: runner, position: [0, -0.35, 0.06]}
        - {shape: runner, position: [0, 0, 0.06]}
        - {shape: runner, position: [0, 0.35, 0.06]}

  # A bent strip of sheet metal.
  - name: gate
    motion: static
    shape:
      type: mesh
      thickness: 0.02
      vertices: [[0, -0.9, 0], [0, -0.9, 1.9], [0, 0, 2.35], [0, 0.9, 1.9], [0, 0.9, 0],
                 [0.3, -0.9, 0], [0.3, -0.9, 1.9], [0.3, 0, 2.35], [0.3, 0.9, 1.9], [0.3, 0.9, 0]]
      triangles: [[0, 1, 6], [0, 6, 5], [1, 2, 7], [1, 7, 6], [2, 3, 8], [2, 8, 7], [3, 4, 9], [3, 9, 8]]

  # Level, but for a hump on the left.
  - name: yard
    motion: static
    shape:
      type: heightfield
      size: [12, 4]
      heights:
        - [0, 0, 0, 0, 0, 0, 0]
        - [0, 0, 0, 0, 0, 0, 0]
        - [0, 0, 0.15, 0, 0, 0, 0]
