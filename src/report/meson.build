core_sources += files(
  'best.c',
  'causes.c',
  'findings.c',
  'format.c',
  'ranking.c',
  'summary.c',
  'summary_json.c',
  'text_table.c',
)
