core_sources += files(
  'binding.c',
  'builds.c',
  'features.c',
  'geometry.c',
  'plan.c',
  'recipe.c',
  'score.c',
  'source.c',
)
core_sources += embed.process('../../share/ktune_kernel.h', 'inspect.kernel')
