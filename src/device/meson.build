core_sources += files('info.c', 'launch_check.c', 'package.c', 'program.c')
device_sources += files('backend.c', 'library.c', 'meter.c', 'sensors.c', 'span.c')

# A back end that can be built adds its sources, and a dependency that defines HAVE_ and its name.
subdir('cuda')
subdir('opencl')
subdir('vulkan')
