core_sources += files(
  'changes.c',
  'diff.c',
  'json.c',
  'lines.c',
  'noise.c',
  'spec_changes.c',
  'text.c',
  'times.c',
)
