core_dependencies += dependency('yaml-0.1')
core_sources += files(
  'arguments.c',
  'device_values.c',
  'digest.c',
  'encoding.c',
  'formula.c',
  'json_tree.c',
  'kernels.c',
  'keys.c',
  'literals.c',
  'metrics.c',
  'names.c',
  'node.c',
  'overrides.c',
  'parameters.c',
  'problem.c',
  'quantity.c',
  'read_formula.c',
  'search.c',
  'shield.c',
  'spec.c',
  'steps.c',
  'uses.c',
  'validators.c',
  'yaml_tree.c',
)
core_sources += files('whole.c')
subdir('t1')
