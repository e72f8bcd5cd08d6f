unit_tests += {
  'data_number': files('test_number.c'),
  'data_type': files('test_type.c'),
}
