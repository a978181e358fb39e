# The same camera, small and quick
# Menu: Datasets > Quick Preview
format: 1
extends: influx-synth
video: {frames: 36, fps: 12, width: 384, height: 216}
render: {quality: draft}
