unit_tests += {
  'memory_limit': files('test_memory_limit.c'),
  'sampling': files('test_sampling.c'),
  'sanitizer': files('test_sanitizer.c'),
  'signal': files('test_signal.c'),
}
device_tests += {
  'device_cache': files('test_device_cache.c'),
  'problem_change': [files('test_problem_change.c'), driver_leaks],
}
