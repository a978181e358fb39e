# Olympus M.Zuiko Digital ED 12-40mm f/2.8 Pro, with its measured distortion
# Menu: Lenses > Olympus 12-40 mm f/2.8
format: 1
extends: influx-synth
zoom: {scale: log}
lens:
  f_number: [2.8, 8]
  profile:
    name: Olympus M.Zuiko Digital ED 12-40mm f/2.8 Pro
    credit: Fitted to the Lensfun database (lensfun.github.io), by its contributors, CC BY-SA 3.0
    sensor_width_mm: 18
    fit_error: 0.000722
    focal_scales:  # Each row's real focal length over its LFL
      [1.04723, 1.03993, 1.03363, 1.02776, 1.02163, 1.01502, 1.00809, 1.00273, 0.99964, 0.99788,
       0.99676, 0.99592]
    rows:  # LFL in mm, k1, k2, p1, p2
      - [12, -0.15991, 0.063586, 0, 0]
      - [13.46, -0.17332, 0.089045, 0, 0]
      - [15.1, -0.18764, 0.1277, 0, 0]
      - [16.94, -0.19762, 0.17622, 0, 0]
      - [19, -0.19753, 0.23063, 0, 0]
      - [21.09, -0.17148, 0.24046, 0, 0]
      - [23.42, -0.11324, 0.15626, 0, 0]
      - [26, -0.043408, -0.00020123, 0, 0]
      - [28.84, 0.010058, -0.062366, 0, 0]
      - [32, 0.051947, -0.00048515, 0, 0]
      - [35.78, 0.099389, -0.00075016, 0, 0]
      - [40, 0.15702, -0.0011832, 0, 0]
