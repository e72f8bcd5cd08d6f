core_sources += files(
  'binding.c',
  'builds.c',
  'features.c',
  'geometry.c',
  'launches.c',
  'mentions.c',
  'plan.c',
  'recipe.c',
  'score.c',
  'source.c',
  'source_head.c',
  'source_text.c',
  'source_tree.c',
  'sources.c',
  'surroundings.c',
  'trial_inputs.c',
)
core_sources += embed.process('../../../share/ktune_kernel.h')
