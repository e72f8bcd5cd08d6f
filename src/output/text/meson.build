core_sources += files(
  'best.c',
  'format.c',
  'gaps.c',
  'markup.c',
  'pick.c',
  'printer.c',
  'ranking.c',
  'summary.c',
  'text_table.c',
  'verdicts.c',
)
