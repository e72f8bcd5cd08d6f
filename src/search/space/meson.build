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
  'shard.c',
  'space.c',
  'uncounted_set.c',
)
