# Sony FE 70-200mm f/2.8 GM OSS, with its measured distortion
# Menu: Lenses > Sony 70-200 mm f/2.8
format: 1
extends: influx-synth
zoom: {scale: log}
lens:
  f_number: [2.8, 8]
  profile:
    name: Sony FE 70-200mm f/2.8 GM OSS
    credit: Fitted to the Lensfun database (lensfun.github.io), by its contributors, CC BY-SA 3.0
    sensor_width_mm: 36
    fit_error: 0.000788
    focal_scales:  # Each row's real focal length over its LFL
      [1.0138, 1.01192, 1.01035, 1.00738, 1.00337, 0.99858, 0.99414, 0.98915, 0.98552, 0.98555,
       0.98645]
    rows:  # LFL in mm, k1, k2, p1, p2
      - [70, -0.47355, 1.6386, 0, 0]
      - [78.31, -0.52555, 2.984, 0, 0]
      - [87.6, -0.58834, 5.3367, 0, 0]
      - [98, -0.54941, 7.973, 0, 0]
      - [109.04, -0.34014, 8.8701, 0, 0]
      - [121.33, 0.10302, 6.0137, 0, 0]
      - [135, 0.75827, -3.3235, 0, 0]
      - [148.8, 1.8198, -30.058, 0, 0]
      - [164, 3.0279, -70.543, 0, 0]
      - [181.11, 3.636, -84.468, 0, 0]
      - [200, 4.0575, -73.442, 0, 0]
