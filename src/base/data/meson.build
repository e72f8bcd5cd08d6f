core_sources += files('array.c', 'config.c', 'element.c', 'npy.c', 'npy_fill.c', 'number.c', 'type.c')
