core_sources += files(
  'exhaustive.c',
  'groups.c',
  'history.c',
  'random.c',
  'search.c',
  'searchers.c',
)
subdir('auto')
core_sources += files(
  'annealing.c',
  'command.c',
  'genetic.c',
  'local.c',
  'model.c',
  'mutator.c',
  'line_process.c',
)
subdir('space')
