# The scene that the motion files of text.c are for.
shapes: {ball: {type: sphere, radius: 1}}
bodies:
  - {id: 1, name: a, shape: ball}
  - {id: 2, name: b, shape: ball, motion: dynamic}
  - {id: 3, name: c, shape: ball, motion: static}
