# Every back end, in the order of preference. Each is a folder of that name.
backends = [
  'cuda',
  'opencl',
  'vulkan',
  'cpu',
  'scripted',
]

core_sources += files('descriptor.c', 'info.c', 'launch_check.c', 'package.c', 'program.c')
core_sources += files('code_hash.c', 'compile_log.c', 'counts.c', 'sanitizer_tool.c', 'variant.c')
core_sources += embed.process('inspect.kernel', 'limits.kernel', 'scripted/limits.script')
device_sources += files('backend.c', 'backend_table.c', 'library.c', 'meter.c', 'sensors.c')
device_sources += files('clock_check.c', 'host_clock.c', 'program_tree.c')
subdir('host') # what the back ends that call host functions share

# A descriptor is always built. Where the vendor's headers allow, the folder's meson.build adds the
# operations to `device_sources`, and sets `backend_is_built`. One that can borrow an application's
# queue also sets `backend_is_in_library`, so that libktune links it.
backend_list = {'ALL': '', 'BUILT': '', 'LIBRARY': ''}
foreach backend : backends
  core_sources += files(backend / 'descriptor.c', backend / 'sanitizer.c')
  backend_is_built = false
  backend_is_in_library = false
  subdir(backend)
  item = ' X(@0@, @1@)'.format(backend.to_upper(), backend)
  backend_list += {
    'ALL': backend_list['ALL'] + item,
    'BUILT': backend_list['BUILT'] + (backend_is_built ? item : ''),
    'LIBRARY': backend_list['LIBRARY'] + (backend_is_in_library ? item : ''),
  }
endforeach
configure_file(input: 'backend_list.h.in', output: 'backend_list.h', configuration: backend_list)
