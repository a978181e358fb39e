# Sigma 18-35mm f/1.8 DC HSM, with its measured distortion
# Menu: Lenses > Sigma 18-35 mm f/1.8
format: 1
extends: influx-synth
zoom: {scale: log}
lens:
  f_number: [1.8, 8]
  profile:
    name: Sigma 18-35mm f/1.8 DC HSM [A]
    credit: Fitted to the Lensfun database (lensfun.github.io), by its contributors, CC BY-SA 3.0
    sensor_width_mm: 23.64
    fit_error: 0.000649
    focal_scales:  # Each row's real focal length over its LFL
      [1.00894, 1.00387, 1.00265, 1.00084, 0.9925, 0.99342, 0.99535]
    rows:  # LFL in mm, k1, k2, p1, p2
      - [18, -0.055639, 0.044506, 0, 0]
      - [20, -0.032935, 0.045355, 0, 0]
      - [22.36, -0.032191, 0.095495, 0, 0]
      - [25, -0.022183, 0.17195, 0, 0]
      - [28, 0.096845, 0.000037676, 0, 0]
      - [31.3, 0.1011, 0.093723, 0, 0]
      - [35, 0.076511, 0.3994, 0, 0]
