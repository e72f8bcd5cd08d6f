# The model, which alone reads the store and asks choose/. The folders hold its printers.
core_sources += files(
  'amounts.c',
  'causes.c',
  'dispatch_map.c',
  'dispatch_summary.c',
  'fallbacks.c',
  'gaps.c',
  'importance.c',
  'name_list.c',
  'objective.c',
  'result.c',
  'results.c',
  'row_columns.c',
  'share.c',
  'summary.c',
  'yardsticks.c',
)
subdir('text')
subdir('json')
subdir('diff')
subdir('explain')
subdir('export')
subdir('html')
