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
core_sources += files('batch_table.c', 'markup.c', 'verdicts.c')
