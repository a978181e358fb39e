# Canon EF 24-70mm f/2.8L II USM, with its measured distortion
# Menu: Lenses > Canon 24-70 mm f/2.8
format: 1
extends: influx-synth
zoom: {scale: log}
lens:
  f_number: [2.8, 8]
  profile:
    name: Canon EF 24-70mm f/2.8L II USM
    credit: Fitted to the Lensfun database (lensfun.github.io), by its contributors, CC BY-SA 3.0
    sensor_width_mm: 36
    fit_error: 0.00126
    focal_scales:  # Each row's real focal length over its LFL
      [1.01946, 1.01257, 1.00622, 1.00041, 0.99696, 0.99807, 1.00039, 1.0023, 1.00187, 0.9982,
       0.99288, 0.98797]
    rows:  # LFL in mm, k1, k2, p1, p2
      - [24, -0.091845, 0.068021, 0, 0]
      - [25.92, -0.073062, 0.066554, 0, 0]
      - [28, -0.047291, 0.057283, 0, 0]
      - [31.3, -0.015172, 0.042116, 0, 0]
      - [35, 0.015075, 0.036947, 0, 0]
      - [38.26, 0.0062719, 0.10345, 0, 0]
      - [41.83, -0.02363, 0.27289, 0, 0]
      - [45.73, -0.058031, 0.53785, 0, 0]
      - [50, -0.060872, 0.78659, 0, 0]
      - [55.93, 0.015097, 0.7798, 0, 0]
      - [62.57, 0.18806, 0.11162, 0, 0]
      - [70, 0.43688, -1.5168, 0, 0]
