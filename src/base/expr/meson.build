core_sources += files(
  'arithmetic.c',
  'bind.c',
  'eval.c',
  'evaluation.c',
  'function_list.c',
  'function_number.c',
  'loop.c',
  'node.c',
  'operator.c',
  'parse.c',
  'parts.c',
  'sequence.c',
  'specialize.c',
  'token.c',
  'value.c',
  'value_format.c',
)
core_sources += files('to_c.c')
