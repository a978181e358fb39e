# 2,000 videos in which every part of the lens varies
format: 1
seed: 1
videos:
  - {partition: indoors_training, scenes: indoors, count: 800, preset: training}
  - {partition: nature_training, scenes: nature, count: 800, preset: training}
  - {partition: indoors_training, scenes: indoors, count: 200, preset: training, set: {path.style: walking}}
  - {partition: nature_training, scenes: nature, count: 200, preset: training, set: {path.style: walking}}
slurm: {gpus: 1, cpus: 4, memory_gb: 16, hours: 4, concurrency: 64}
