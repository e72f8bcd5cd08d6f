device_sources += files('inspect.c', 'script.c', 'scripted.c')
backend_is_built = true
