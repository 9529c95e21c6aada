# A catheter is fed into a vessel that pulses, and steered into the left branch at each of two forks.
world: {steps: 700, gravity: [0, 0, -0.5]}
bodies:
  - name: vessel
    shape: {type: cavity, file: catheter/vessel.msh, scale: 0.001}
    waves:
      - {period: 0.8, wavelength: [0.3, 0, 0], swell: [0, 0.03, 0.15]}
  - name: catheter
    shape: {type: cable, length: 0.038, segments: 19, radius: 0.002}
    position: [0.021, 0, 0]
    friction: 0.05
    inside:
      cavity: vessel
      model: catheter
      stiffness: 1
      damping: 0.5
      drag: 5
      feed: 0.105
      feed_speed: 0.016
      steering: [0.1, 0.1, 0]
