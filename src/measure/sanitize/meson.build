core_sources += files('findings.c', 'sanitizer.c')
device_sources += files('sanitize_service.c')
