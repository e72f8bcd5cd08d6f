core_dependencies += dependency('zlib')
core_sources += files(
  'csv.c',
  'csv_columns.c',
  'csv_number.c',
  'csv_table.c',
  'gzip.c',
  'import.c',
  'read.c',
  'recording.c',
)
