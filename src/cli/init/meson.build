init_sources = files(
  'declaration.c',
  'draft.c',
  'kernels.c',
  'knobs.c',
  'launch.c',
  'review.c',
  'shader.c',
  'starter.c',
  'unit.c',
  'usage.c',
)
init = declare_dependency(
  link_with: static_library('init', init_sources, dependencies: core),
  dependencies: core,
)
