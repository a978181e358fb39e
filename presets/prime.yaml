# A fast 35 mm lens: no zoom, only focus and breathing
# Menu: Looks > Fast 35 mm Prime
format: 1
extends: influx-synth
zoom: {min_mm: 35, max_mm: 35}
lens: {f_number: [1.4, 2.8]}
