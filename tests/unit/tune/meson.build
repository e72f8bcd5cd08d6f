unit_tests += {
  'device_assignment': files('test_device_assignment.c'),
  'engine': files('test_engine.c'),
  'scheduler': files('test_scheduler.c'),
}
