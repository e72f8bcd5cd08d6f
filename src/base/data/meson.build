core_sources += files('array.c', 'config.c', 'npy.c', 'number.c', 'type.c')
