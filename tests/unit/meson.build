# Each folder adds NAME: SOURCES for its programs; `device_tests` may load drivers and compilers.
unit_tests = {}
device_tests = {}
driver_leaks = files('driver_leaks.c')
subdir('base')
subdir('expr')
subdir('data')
subdir('device')
subdir('vulkan')
subdir('spec')
subdir('space')
subdir('search')
subdir('plan')
subdir('measure')
subdir('fit')
subdir('tune')
subdir('store')
subdir('output')
subdir('t1')
subdir('init')
subdir('html')
subdir('recording')
subdir('api')

foreach name, sources : unit_tests + device_tests
  program = executable(
    'test_' + name,
    sources,
    include_directories: test_root,
    dependencies: [device_tests.has_key(name) ? device : init, cmocka],
  )
  # The long ones start first, or the other cores would idle at the end.
  is_long = name in ['auto', 'space', 'space_properties']
  test(name, program, suite: 'unit', timeout: 300, priority: is_long ? 2 : 0)
endforeach
