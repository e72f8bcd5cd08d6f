core_sources += files('array.c', 'npy.c', 'number.c', 'type.c')
