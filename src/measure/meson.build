core_sources += files('sampling.c')

subdir('plan')
subdir('steps')
subdir('worker')
subdir('sanitize')
