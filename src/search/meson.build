core_sources += files(
  'annealing.c',
  'command.c',
  'exhaustive.c',
  'genetic.c',
  'groups.c',
  'line_process.c',
  'local.c',
  'model.c',
  'mutator.c',
  'random.c',
  'search.c',
)
subdir('auto')
subdir('space')
