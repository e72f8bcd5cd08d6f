device_sources += files('contents.c', 'device_cache.c', 'images.c', 'launcher.c', 'steps.c', 'command_list.c')
