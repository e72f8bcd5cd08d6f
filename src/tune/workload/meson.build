core_sources += files(
  'binaries.c',
  'cells.c',
  'compare.c',
  'coverage.c',
  'draw.c',
  'explore.c',
  'finish.c',
  'guess.c',
  'jobs.c',
  'sizes.c',
  'vet.c',
  'workload.c',
)
