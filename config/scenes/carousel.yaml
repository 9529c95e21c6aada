# One turn of a fairground carousel that was put up in a hurry. What will its riders hit?
#
#   collizone run config/scenes/carousel.yaml --workers 4
#
# A kinematic body turns about its own origin, so the rides are hulls drawn around the carousel's axis.
world:
  name: carousel
  dt: 0.02
  steps: 400      # 8 seconds: one turn
  margin: 0.05    # near misses of up to 5 cm are reported too
  spread: true    # use every worker, though the scene is small
  zone_size: 2

shapes:
  post: {type: cylinder, radius: 0.08, length: 3}

bodies:
  # The carousel. Its parts are bolted together, so they do not look at their own layer.
  - &turning
    name: deck
    shape: {type: cylinder, radius: 2.5, length: 0.2}
    position: [0, 0, 0.1]
    angular_velocity: [0, 0, 0.7853981633974483]
    layer: ride
    collides_with: [fairground, visitors]
  - {<<: *turning, name: canopy, shape: {type: cone, radius: 2.8, length: 1}, position: [0, 0, 3.5]}
  - <<: *turning
    name: horse
    shape:
      type: convex
      vertices: [[2, -0.5, 0.5], [2, 0.5, 0.5], [2.9, -0.4, 0.6], [2.9, 0.4, 0.6],
                 [2.2, -0.5, 1.2], [2.7, -0.4, 1.2], [2.45, 0.7, 1.7]]
  - <<: *turning
    name: swan
    shape:
      type: convex
      vertices: [[-2, -0.6, 0.3], [-2, 0.6, 0.3], [-2.7, -0.6, 0.3], [-2.7, 0.6, 0.3],
                 [-3.05, 0, 1.3], [-2.3, -0.7, 1.5]]

  # What stands around it.
  - {name: ground, motion: static, layer: fairground, shape: {type: plane}}
  - {name: lamp-post, motion: static, layer: fairground, shape: post, position: [0, 3.02, 1.5]}
  - name: ticket-booth
    motion: static
    layer: fairground
    shape: {type: box, size: [1.2, 1.2, 2.2]}
    position: [0, -3.68, 1.1]

  # What passes by.
  - name: balloon
    layer: visitors
    shape: {type: ellipsoid, radii: [0.2, 0.2, 0.28]}
    position: [2.4, 1.6, 2.3]
    velocity: [0.02, 0.01, 0.25]
  - name: football
    layer: visitors
    shape: {type: sphere, radius: 0.11}
    position: [-4, -3.6, 0.11]
    velocity: [0.42, 0, 0]
  - name: visitor
    layer: visitors
    shape: {type: capsule, radius: 0.25, length: 1.2}
    position: [-3, 3.37, 0.85]
    velocity: [0.6, 0, 0]

ignore:   # these are meant to rest on the ground
  - [deck, ground]
  - [visitor, ground]
