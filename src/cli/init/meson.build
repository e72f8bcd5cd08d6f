init_sources = files(
  'declaration.c',
  'draft.c',
  'init.c',
  'kernels.c',
  'launch.c',
  'parameters.c',
  'shader.c',
  'unit.c',
  'usage.c',
)
init = declare_dependency(
  link_with: static_library('init', init_sources, dependencies: core),
  dependencies: core,
)
