unit_tests += {
  'data_array': files('test_array.c'),
  'data_element': files('test_element.c'),
  'data_number': files('test_number.c'),
  'data_type': files('test_type.c'),
}
