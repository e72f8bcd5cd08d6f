core_sources += files(
  'allowed.c',
  'checked.c',
  'fallback.c',
  'name.c',
  'pick.c',
  'selection.c',
  'shipping.c',
  'standing.c',
  'version.c',
)
