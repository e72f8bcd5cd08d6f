unit_tests += {
  'expr_errors': files('fixture.c', 'test_errors.c'),
  'expr_language': files('fixture.c', 'test_language.c'),
  'expr_limits': files('fixture.c', 'test_limits.c'),
  'expr_names': files('fixture.c', 'test_names.c'),
  'expr_properties': files('fixture.c', 'test_properties.c'),
  'expr_to_text': files('fixture.c', 'test_to_text.c'),
  'expr_value': files('fixture.c', 'test_value.c'),
  'expr_wide': files('fixture.c', 'test_wide.c'),
}
