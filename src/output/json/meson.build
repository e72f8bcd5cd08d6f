core_sources += files('dispatch.c', 'printer.c', 'yardsticks.c')
