core_sources += files(
  'build.c',
  'compile.c',
  'diagram.c',
  'lookup.c',
  'neighbours.c',
  'partition.c',
  'rows.c',
  'rule.c',
  'set.c',
  'space.c',
  'tangle.c',
)
core_sources += files('shard.c')
