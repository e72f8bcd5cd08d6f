unit_tests += {
  'recording_csv': files('reading.c', 'test_csv.c'),
  'recording_json': files('reading.c', 'test_json.c'),
}
