core_sources += files(
  'dispatch.c',
  'format.c',
  'gaps.c',
  'printer.c',
  'ranking.c',
  'summary.c',
  'text_table.c',
  'verdicts.c',
  'yardsticks.c',
)
