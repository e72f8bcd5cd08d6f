core_sources += files(
  'auto.c',
  'effort.c',
  'features.c',
  'fit.c',
  'hints.c',
  'pool.c',
  'process.c',
  'ranks.c',
  'surrogate.c',
)
