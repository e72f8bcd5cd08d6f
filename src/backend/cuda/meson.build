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
    break
  endif
endforeach
if is_disabler(cuda_headers)
  assert(not get_option('cuda').enabled(), 'no headers of CUDA 11.8 or later; set CUDA_HOME')
  subdir_done()
endif

device_sources += files(
  'compiler.c',
  'cuda.c',
  'driver.c',
  'launch.c',
  'list.c',
  'memory.c',
  'module.c',
  'prelude.c',
  'queues.c',
  'toolkit.c',
)
device_dependencies += cuda_headers
