compiling = [files('source.c'), driver_leaks, embed.process(files('../../../share/ktune_kernel.h'))]
unit_tests += {
  'descriptor': files('test_descriptor.c'),
  'launch_check': files('test_launch_check.c'),
  'program': files('test_program.c'),
}
device_tests += {
  'conformance': [
    files('common_cases.c', 'language_cases.c', 'rig.c', 'test_conformance.c'),
    compiling,
  ],
  'cuda_compiler': [files('test_cuda_compiler.c'), compiling],
  'clocks': files('test_clocks.c'),
  'counter_set': files('test_counter_set.c'),
  'image_parameters': files('test_image_parameters.c'),
  'meter': files('test_meter.c'),
  'opencl_text': files('test_opencl_text.c'),
}
test(
  'descriptor_omissions',
  python,
  args: [
    files('test_omissions.py'),
    meson.project_source_root() / 'src',
    meson.project_build_root() / 'src',
    cc.cmd_array(),
  ],
  suite: 'unit',
  timeout: 120,
)
