compiling = [files('source.c'), embed.process(files('../../../share/ktune_kernel.h'))]
unit_tests += {
  'launch_check': files('test_launch_check.c'),
  'program': files('test_program.c'),
}
device_tests += {
  'conformance': [
    files('common_cases.c', 'language_cases.c', 'rig.c', 'test_conformance.c'),
    compiling,
  ],
  'cuda_compiler': [files('test_cuda_compiler.c'), compiling],
  'counter_set': files('test_counter_set.c'),
  'meter': files('test_meter.c'),
  'opencl_text': files('test_opencl_text.c'),
}
