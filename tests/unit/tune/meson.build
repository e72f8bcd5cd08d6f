unit_tests += {
  'device_assignment': files('test_device_assignment.c'),
  'engine': files('test_engine.c'),
  'scheduler': files('test_scheduler.c'),
  'slow_compiles': files('test_slow_compiles.c', 'simulation.c'),
}

test(
  'local_executor',
  executable(
    'test_local_executor',
    'test_local_executor.c',
    include_directories: test_root,
    dependencies: [core, cmocka],
  ),
  env: {'KTUNE_WORKER': ktune_worker.full_path()},
  depends: ktune_worker,
  suite: 'unit',
)
