device_sources += files('contents.c', 'depot.c', 'launcher.c', 'steps.c', 'tape.c')
