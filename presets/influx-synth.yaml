# The settings of InFlux++ Synth, and the default
# Menu: Datasets > InFlux++ Synth
format: 1
video: {frames: 240, fps: 24, width: 1280, height: 720}
sensor: {width_mm: 32}
zoom: {min_mm: 8, max_mm: 100, max_step_mm: 30, scale: linear}
focus: {min_alpha: 0, max_alpha: 1, max_step: 0.4}
lens: {f_number: [2.8, 8], profile: thin, distortion: none}
path: {style: handheld, clearance_m: 0.3}
render: {quality: standard, device: auto, passes: []}
