core_sources += files(
  '../estimate.c',
  'blocks.c',
  'factors.c',
  'family.c',
  'fit.c',
  'least_squares.c',
  'losses.c',
  'model.c',
  'rule.c',
  'subset.c',
  'terms.c',
  'tiling.c',
)
