# Nikon AF-S Zoom-Nikkor 14-24mm f/2.8G ED, with its measured distortion
# Menu: Lenses > Nikon 14-24 mm f/2.8
format: 1
extends: influx-synth
zoom: {scale: log}
lens:
  f_number: [2.8, 8]
  profile:
    name: Nikon AF-S Zoom-Nikkor 14-24mm f/2.8G ED 146
    credit: Fitted to the Lensfun database (lensfun.github.io), by its contributors, CC BY-SA 3.0
    sensor_width_mm: 36
    fit_error: 0.0000663
    focal_scales:  # Each row's real focal length over its LFL
      [1.01343, 1.01098, 1.00853, 1.00595, 1.00354, 1.00084, 0.99965, 0.99912]
    rows:  # LFL in mm, k1, k2, p1, p2
      - [14, -0.017564, 0.00000035045, 0, 0]
      - [14.97, -0.016532, 0.00000051597, 0, 0]
      - [16, -0.014785, 0.00000066683, 0, 0]
      - [16.97, -0.011693, 0.00000079347, 0, 0]
      - [18, -0.007883, 0.0000010532, 0, 0]
      - [20, -0.0023303, 0.0000018855, 0, 0]
      - [22, 0.0011745, 0.0000023904, 0, 0]
      - [24, 0.0035256, 0.0000034609, 0, 0]
