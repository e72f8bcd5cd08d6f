subdir('plan')
subdir('steps')
subdir('worker')
