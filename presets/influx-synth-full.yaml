# influx-synth with depth and normals, as in the paper's _full partitions
# Menu: Datasets > InFlux++ Synth with Depth
format: 1
extends: influx-synth
render: {passes: [depth, normal]}
