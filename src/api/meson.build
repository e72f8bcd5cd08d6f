libktune = shared_library(
  'ktune',
  'ask_tell.c',
  'call.c',
  'config.c',
  'lookup.c',
  'monitor.c',
  'offline.c',
  'session.c',
  'settings.c',
  'tuner.c',
  'online/app_arguments.c',
  'online/compiled_config.c',
  'online/first_config.c',
  'online/loaded_config.c',
  'online/online.c',
  'online/online_search.c',
  'online/overhead_budget.c',
  'online/roles.c',
  'online/timed_job.c',
  dependencies: device,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'ktune.map',
  link_depends: 'ktune.map',
  soversion: 1,
  install: true,
)
install_headers('ktune.h')
ktune_library = declare_dependency(link_with: libktune, include_directories: '.')

# Written out, as the library's own dependencies are no concern of its users.
import('pkgconfig').generate(
  name: 'ktune',
  description: 'GPU kernel tuning inside an application',
  libraries: ['-L${libdir}', '-lktune'],
)
