init_sources = files(
  'amount.c',
  'arguments.c',
  'draft.c',
  'init.c',
  'kernels.c',
  'launch.c',
  'questions.c',
  'signature.c',
  'unit.c',
  'variables.c',
)
init = declare_dependency(
  link_with: static_library('init', init_sources, dependencies: core),
  dependencies: core,
)
