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

# Each folder includes only those before it. tests/lint reads the order from here.
subdir('base')
subdir('device')
subdir('spec')
subdir('search')
subdir('store')
subdir('measure')
subdir('choose')
subdir('tune')
subdir('output')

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

subdir('api')
subdir('python')
subdir('cli')
