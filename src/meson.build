# `core` is what any process may link. `device` can load drivers and compilers, so only the worker
# links it, and libktune, which uses an application's own driver.
core_sources = []
core_dependencies = [
  cc.find_library('m'),
  dependency('threads'),
  dependency('jansson'),
  dependency('libxxhash'),
]
device_sources = []
device_dependencies = [cc.find_library('dl', required: false)]
source_root = include_directories('.')

# Turns NAME.EXT into a C file that defines the string embedded_NAME_EXT.
embed = generator(
  python,
  arguments: [meson.current_source_dir() / 'base/embed.py', '@INPUT@', '@OUTPUT@'],
  output: '@PLAINNAME@.c',
)

subdir('base')
subdir('expr')
subdir('data')
subdir('backend')
subdir('spec')
subdir('starter')
subdir('space')
subdir('search')
subdir('plan')
subdir('steps')
subdir('worker')
subdir('store')
subdir('choose')
subdir('report')
subdir('export')
subdir('page')
subdir('recording')
subdir('tune')
subdir('cluster')

core = declare_dependency(
  link_with: static_library(
    'core',
    core_sources,
    include_directories: source_root,
    dependencies: core_dependencies,
  ),
  include_directories: source_root,
  dependencies: core_dependencies,
)
device = declare_dependency(
  link_with: static_library('device', device_sources, dependencies: [core, device_dependencies]),
  dependencies: [core, device_dependencies],
)

subdir('cli')
subdir('lib')
subdir('python')
