cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

test_root = include_directories('.')
subdir('unit')
subdir('fuzz')
subdir('cli')
subdir('bench')
