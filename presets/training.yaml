# Every part of the lens varies at realistic strength
# Menu: Datasets > Varied Lenses
format: 1
extends: influx-synth
sensor: {width_mm: [22, 36]}
zoom: {min_mm: 10, max_mm: 120, max_step_mm: 40, scale: log}
lens:
  f_number: [2.8, 11]
  distortion: sampled
  breathing: [0, 1.2]
  decentring: [0, 0.025]
  chromatic_aberration: [-0.001, 0.001]
  vignetting: [0, 0.5]
  iris_blades: [5, 11]
  motion_blur: [0, 0.5]
