unit_tests += {
  'report_format': files('test_format.c') + store_fixture,
  'report_best': files('test_best.c') + store_fixture,
  'report_summary': files('test_summary.c') + store_fixture,
}
