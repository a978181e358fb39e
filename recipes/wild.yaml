# 2,000 videos with rough cameras in moving worlds, for estimators that will meet real footage
format: 1
seed: 2
videos:
  - {partition: street_wild, scenes: street, count: 600, preset: wild}
  - {partition: indoors_wild, scenes: indoors, count: 650, preset: wild}
  - {partition: nature_wild, scenes: nature, count: 650, preset: wild}
  - {partition: warehouse_wild, scenes: warehouse, count: 100, preset: wild}
slurm: {gpus: 1, cpus: 4, memory_gb: 16, hours: 4, concurrency: 64}
