core_sources += files(
  'allowed.c',
  'c_text.c',
  'csv.c',
  'export.c',
  'header.c',
  'header_fit.c',
  'lists.c',
  'subjects.c',
  't4.c',
  'winner.c',
)
core_sources += embed.process('pick.inc', 'prelude.inc')
