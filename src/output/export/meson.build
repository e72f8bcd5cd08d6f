core_sources += files(
  'c_sharing.c',
  'c_text.c',
  'csv.c',
  'defines.c',
  'embed.c',
  'export.c',
  'fitting.c',
  'header.c',
  'header_computed.c',
  'header_dispatch.c',
  'header_estimates.c',
  'header_fit.c',
  'header_launch.c',
  'json.c',
  't4.c',
)
core_sources += embed.process('dispatch.inc', 'embed.inc', 'numbers.inc', 'pick.inc', 'prelude.inc')
