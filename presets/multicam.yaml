# Five minutes from four fixed cameras, for `multicam render`
# Menu: Datasets > Fixed Cameras
format: 1
video: {frames: 9000, fps: 30, width: 1920, height: 1080}
multicam: {cameras: 4, walkers: 12, distortion: none}
render: {quality: standard, device: auto}
