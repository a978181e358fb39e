# Cameras as rough as real ones in worlds that move, all drawn for each video
# Menu: Datasets > In the Wild
format: 1
extends: influx-synth
video: {fps: [24, 25, 30, 30, 50, 60]}
sensor:
  width_mm: 36
  readout: [0.1, 0.8]
  shot_noise: [0.002, 0.015]
  read_noise: [0.0001, 0.0006]
  exposure_bias: [-0.7, 0.3]
  auto_exposure: [0.2, 0.9]
  auto_white_balance: [0, 0.6]
  lag_s: [0.2, 1.2]
  warmth: [-0.25, 0.25]
  tint: [-0.06, 0.06]
  glare: [0, 0.05]
  tone_curve: camera
  headroom: [0.5, 3]
  contrast: [0.9, 1.3]
  saturation: [0.65, 1.2]
  sharpening: [0, 1.5]
  jpeg_quality: [40, 95]
zoom: {style: [operator, operator, walk], min_mm: 12, max_mm: 135, max_step_mm: 60, scale: log}
focus: {style: [autofocus, autofocus, walk]}
lens:
  model: [perspective, perspective, perspective, perspective, perspective, perspective, perspective, fisheye]
  fisheye_view_deg: [110, 200]
  f_number: [2.8, 22]
  distortion: sampled
  breathing: [0, 1.2]
  decentring: [0, 0.015]
  chromatic_aberration: [-0.001, 0.001]
  vignetting: [0, 0.4]
  iris_blades: [5, 11]
  motion_blur: [0, 0.5]
path:
  style: [handheld, handheld, walking, walking, vehicle, tripod, drone, action]
  roving: true
  pitch_deg: [-55, 35]
  roll_deg: [-25, 25]
  max_sky: 0.7
scene:
  people: [0, 10]
  vehicles: [0, 10]
  wind: [0, 6]
  rooms: [1, 3]
  time_of_day: [day, day, day, day, dusk, night]
