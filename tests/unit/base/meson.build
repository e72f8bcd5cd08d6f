unit_tests += {
  'base_containers': files('test_containers.c'),
  'base_files': files('test_files.c'),
  'base_messages': files('test_messages.c'),
  'base_numbers': files('test_numbers.c'),
  'base_parallel': files('test_parallel.c'),
  'base_text': files('test_text.c'),
  'base_utf8': files('test_utf8.c'),
}
