# The surgical scene of Meseure, Hilde and Chaillou: a soft ball of 512 triangles lies among fixed organs of 3,584,
# and a tool of 64 comes down on it. By itself the ball keeps its shape, and the tool sinks in:
#
#   collizone run config/scenes/theatre.yaml
#
# With the motion file the ball gives way, bulges against its neighbours, and springs back:
#
#   collizone run config/scenes/theatre.yaml --motion config/scenes/theatre/press.jsonl --interpolate
world: {steps: 100, margin: 0.001}
shapes:
  soft: {type: mesh, file: theatre/ball.obj, scale: 0.04, thickness: 0.001, self_collision: true}
  lobe: {type: mesh, file: theatre/ball.obj, scale: [0.02, 0.024, 0.035]}
  liver: {type: mesh, file: theatre/ball.obj, scale: [0.12, 0.1, 0.03]}
bodies:
  - {name: ball, shape: soft}
  - name: tool
    shape: {type: mesh, file: theatre/tool.obj}
    position: [0, 0, 0.05]
    velocity: [0, 0, -0.03]
    angular_velocity: [0, 0, 2]

  - {name: liver, motion: static, shape: liver, position: [0, 0, -0.07]}
  - {name: lobe-1, motion: static, shape: lobe, position: [0.066, 0, 0]}
  - {name: lobe-2, motion: static, shape: lobe, position: [0.033, 0.057, 0], orientation: {axis: [0, 0, 1], degrees: 60}}
  - {name: lobe-3, motion: static, shape: lobe, position: [-0.033, 0.057, 0], orientation: {axis: [0, 0, 1], degrees: 120}}
  - {name: lobe-4, motion: static, shape: lobe, position: [-0.066, 0, 0]}
  - {name: lobe-5, motion: static, shape: lobe, position: [-0.033, -0.057, 0], orientation: {axis: [0, 0, 1], degrees: 60}}
  - {name: lobe-6, motion: static, shape: lobe, position: [0.033, -0.057, 0], orientation: {axis: [0, 0, 1], degrees: 120}}
