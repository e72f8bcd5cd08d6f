core_dependencies += dependency('sqlite3', version: '>=3.37')
core_sources += files(
  'add.c',
  'catalog.c',
  'columns.c',
  'connection.c',
  'database.c',
  'encode.c',
  'front.c',
  'journal.c',
  'measurement.c',
  'read.c',
  'revision.c',
  'row.c',
  'schema.c',
  'store.c',
)
core_sources += embed.process('schema_1.sql', 'schema_2.sql')
core_sources += files('relatives.c')
core_sources += [files('merge.c'), embed.process('merge.sql')]
subdir('recording')
