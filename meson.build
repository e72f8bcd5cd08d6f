project(
  'ktune',
  'c',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
python = find_program('python3')
worker_folder = get_option('prefix') / get_option('libexecdir') / 'ktune'
foreach macro, folder : {'WORKER_FROM_BINDIR': 'bindir', 'WORKER_FROM_LIBDIR': 'libdir'}
  relative = run_command(
    python,
    '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
    worker_folder / 'ktune-worker',
    get_option('prefix') / get_option(folder),
    check: true,
  ).stdout().strip()
  add_project_arguments('-D@0@="@1@"'.format(macro, relative), language: 'c')
endforeach
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DKTUNE_VERSION="@0@"'.format(meson.project_version()),
  '-DWORKER_INSTALLED="@0@"'.format(worker_folder / 'ktune-worker'),
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
  ),
  language: 'c',
)

subdir('src')
subdir('share')
subdir('man')
if get_option('tests').allowed()
  subdir('tests')
endif
