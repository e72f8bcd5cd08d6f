core_sources += files('number.c', 'type.c')
