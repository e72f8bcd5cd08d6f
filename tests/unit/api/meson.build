unit_tests += {'overhead_budget': files('../../../src/api/online/overhead_budget.c', 'test_overhead_budget.c')}
unit_tests += {
  'timed_job': files('../../../src/api/online/compiled_config.c', '../../../src/api/online/timed_job.c', 'test_timed_job.c'),
}

in_unit = {'suite': 'unit', 'timeout': 300, 'depends': ktune_worker}
test(
  'api',
  executable(
    'test_api',
    'test_api.c',
    include_directories: test_root,
    dependencies: [ktune_library, core, cmocka],
  ),
  kwargs: in_unit,
)

if not is_disabler(get_variable('cuda_headers', disabler()))
  mock_cuda = shared_library(
    'cuda',
    'mock_cuda.c',
    include_directories: test_root,
    dependencies: cuda_headers,
    soversion: 1,
  )
  # For the workers, which load the driver by its name.
  mock_first = environment()
  mock_first.prepend('LD_LIBRARY_PATH', meson.current_build_dir())
  test(
    'online_cuda',
    executable(
      'test_online_cuda',
      'test_online_cuda.c',
      include_directories: test_root,
      dependencies: [ktune_library, core, cmocka, cuda_headers],
      link_with: mock_cuda,
    ),
    env: mock_first,
    kwargs: in_unit,
  )
endif
