# A wide lens worn by someone who walks
# Menu: Looks > Body Camera
format: 1
extends: influx-synth
zoom: {min_mm: 10, max_mm: 24, max_step_mm: 6}
lens: {f_number: [4, 8]}
path: {style: walking}
