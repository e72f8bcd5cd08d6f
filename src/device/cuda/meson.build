# These need no vendor header, and so are tested everywhere.
device_sources += files('image_parameters.c')
core_sources += files('arch.c')

if get_option('cuda').disabled()
  subdir_done()
endif

cuda_roots = run_command(
  'sh',
  '-c',
  'printf "%s\n" "$CUDA_HOME" "$CUDA_PATH" /usr/local/cuda /opt/cuda /usr',
  check: true,
).stdout().split('\n')
cuda_headers = disabler()
foreach root : cuda_roots
  # A system folder must keep its place in the compiler's own search order.
  flags = root == '/usr' ? [] : ['-isystem' + root / 'include']
  if root != '' and cc.compiles(
    '''#include <cuda.h>
    #include <nvrtc.h>
    _Static_assert(CUDA_VERSION >= 11080, "too old");''',
    args: flags,
    name: 'CUDA 11.8 or later in ' + root,
  )
    cuda_headers = declare_dependency(compile_args: flags + '-DHAVE_CUDA')
    cuda_root = root
    break
  endif
endforeach
if is_disabler(cuda_headers)
  assert(not get_option('cuda').enabled(), 'no headers of CUDA 11.8 or later; set CUDA_HOME')
  subdir_done()
endif

device_sources += files(
  'activity.c',
  'backend.c',
  'borrowing.c',
  'calls.c',
  'compiler.c',
  'cuda.c',
  'driver.c',
  'graphs.c',
  'image.c',
  'launch.c',
  'list.c',
  'memory.c',
  'module.c',
  'nvcc.c',
  'nvrtc.c',
  'precompiled_heap.c',
  'prelude.c',
  'queues.c',
  'toolkit.c',
)
device_sources += embed.process('headers.txt')
device_dependencies += cuda_headers
backend_is_built = true
backend_is_in_library = true

cupti_flags = cuda_root == '/usr' ? [] : ['-isystem' + cuda_root / 'extras/CUPTI/include']
have_cupti = cc.has_header('cupti_range_profiler.h', args: cupti_flags, dependencies: cuda_headers)
if have_cupti
  # One of its headers is plain C, but includes C++'s <string> without using it.
  configure_file(output: 'string', configuration: {})
  cupti_flags += '-idirafter' + meson.current_build_dir()
  device_sources += files('counter_set.c', 'counters.c', 'profiler.c')
  device_dependencies += declare_dependency(compile_args: cupti_flags + '-DHAVE_CUPTI')
endif
