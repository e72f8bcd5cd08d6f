core_dependencies += dependency('zlib')
core_sources += files(
  'csv.c',
  'csv_columns.c',
  'csv_number.c',
  'csv_table.c',
  'import.c',
  'json.c',
  'json_outline.c',
  'kernel_tuner.c',
  'ktt.c',
  'problems.c',
  'read.c',
  'recording.c',
  't4.c',
)
