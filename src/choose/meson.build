core_sources += files(
  'allowed.c',
  'checked.c',
  'dispatched.c',
  'fallback.c',
  'name.c',
  'other_sizes.c',
  'pick.c',
  'probes.c',
  'recorded_problem.c',
  'refit.c',
  'selection.c',
  'shipping.c',
  'size_rules.c',
  'standing.c',
  'version.c',
)
subdir('fit')
