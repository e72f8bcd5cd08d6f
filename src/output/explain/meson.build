core_sources += files(
  'bottleneck.c',
  'edges.c',
  'effects.c',
  'explanation.c',
  'findings.c',
  'footprint.c',
  'json.c',
  'overview.c',
  'screen.c',
  'unmeasured.c',
)
