core_sources += files(
  'declaration.c',
  'draft.c',
  'kernels.c',
  'knobs.c',
  'launch.c',
  'review.c',
  'shader.c',
  'starter.c',
  'tokens.c',
  'usage.c',
)
