core_sources += files(
  'exhaustive.c',
  'groups.c',
  'history.c',
  'random.c',
  'search.c',
  'searchers.c',
)
subdir('auto')
