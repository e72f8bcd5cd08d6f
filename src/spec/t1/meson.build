core_sources += files(
  'arguments.c',
  'emit.c',
  'fields.c',
  'kernel.c',
  'parameters.c',
  'references.c',
  'search.c',
  't1.c',
)
