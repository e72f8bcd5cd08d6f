core_sources += files('info.c')
