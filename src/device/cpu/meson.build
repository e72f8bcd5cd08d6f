device_sources += files('compiler.c', 'device.c', 'fortran_caller.c', 'fortran_source.c', 'list.c')
backend_is_built = true
