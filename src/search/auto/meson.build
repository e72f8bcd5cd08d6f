core_sources += files(
  'auto.c',
  'features.c',
  'fit.c',
  'hints.c',
  'pool.c',
  'process.c',
  'ranks.c',
  'surrogate.c',
)
