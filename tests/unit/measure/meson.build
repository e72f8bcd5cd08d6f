unit_tests += {
  'memory_limit': files('test_memory_limit.c'),
  'sampling': files('test_sampling.c'),
  'signal': files('test_signal.c'),
}
device_tests += {'problem_change': files('test_problem_change.c')}
