core_sources += files('call.c')
device_sources += files('caller_c.c', 'caller_cpp.c', 'compiler.c', 'displaced_macros.c', 'library.c')
device_sources += files('linker.c')
device_sources += embed.process('caller.prelude')
