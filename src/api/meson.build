libktune = shared_library(
  'ktune',
  'call.c',
  'config.c',
  'heat.c',
  'lookup.c',
  'monitor.c',
  'offline.c',
  'online/ledger.c',
  'online/offer.c',
  'online/online.c',
  'online/opening.c',
  'online/resident.c',
  'online/roles.c',
  'online/scout.c',
  'online/trial.c',
  'online/wiring.c',
  'session.c',
  'settings.c',
  'tuner.c',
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
