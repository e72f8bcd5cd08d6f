core_dependencies += dependency('sqlite3', version: '>=3.37')
core_sources += files(
  'add.c',
  'binaries.c',
  'catalog.c',
  'columns.c',
  'connection.c',
  'database.c',
  'dispatch.c',
  'encode.c',
  'front.c',
  'inputs.c',
  'journal.c',
  'limits.c',
  'measurement.c',
  'merge.c',
  'origin.c',
  'read.c',
  'read_only.c',
  'revision.c',
  'row.c',
  'schema.c',
  'store.c',
  'ties.c',
  'trial.c',
  'verdict.c',
)
core_sources += embed.process('merge.sql', 'schema_1.sql', 'schema_2.sql')
subdir('recording')
