# These need no vendor header, and so are tested everywhere.
device_sources += files('types.c')

if not cc.has_header_symbol(
  'CL/cl.h',
  'CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE',
  args: '-DCL_TARGET_OPENCL_VERSION=300',
  required: get_option('opencl'),
)
  subdir_done()
endif

device_sources += files(
  'api.c',
  'borrowing.c',
  'compiler.c',
  'device.c',
  'image.c',
  'list.c',
  'memory.c',
  'module.c',
)
device_dependencies += declare_dependency(compile_args: '-DHAVE_OPENCL')
backend_is_built = true
backend_is_in_library = true
