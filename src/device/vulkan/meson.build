vulkan_option = get_option('vulkan')
if vulkan_option.disabled()
  subdir_done()
endif

foreach header : [
  'vulkan/vulkan_core.h',
  'spirv/unified1/spirv.h',
  'glslang/Public/resource_limits_c.h',
]
  if not cc.has_header(header, required: vulkan_option)
    subdir_done()
  endif
endforeach

# The registry is installed with the headers, so ask the compiler where it finds those.
vulkan_registry = ''
foreach path : run_command(
  cc.cmd_array(),
  get_option('c_args'),
  ['-M', '-include', 'vulkan/vulkan_core.h', '-include', 'spirv/unified1/spirv.h'],
  ['-x', 'c', '/dev/null'],
  check: true,
).stdout().split()
  if path.endswith('/vulkan_core.h')
    vulkan_registry = path.replace('include/vulkan/vulkan_core.h', 'share/vulkan/registry/vk.xml')
  elif path.endswith('/spirv.h')
    spirv_header = path
  endif
endforeach
if not vulkan_option.require(
  vulkan_registry.endswith('.xml') and import('fs').is_file(vulkan_registry),
  error_message: 'the Vulkan headers lack their share/vulkan/registry/vk.xml',
).allowed()
  subdir_done()
endif

# Releases of glslang cut it into different libraries, and their pkg-config files leave some out.
# So take those that exist, in the order that static linking needs, and then try them.
glslang_libraries = []
foreach name : [
  'glslang-default-resource-limits',
  'SPIRV',
  'glslang',
  'MachineIndependent',
  'HLSL',
  'OGLCompiler',
  'OSDependent',
  'GenericCodeGen',
  'SPIRV-Tools-opt',
  'SPIRV-Tools',
  'stdc++',
  'm',
]
  glslang_libraries += cc.find_library(name, required: false)
endforeach
glslang_links = cc.links(
  '''
  #include <glslang/Public/resource_limits_c.h>
  int main(void)
  {
      glslang_program_SPIRV_generate_with_options(glslang_program_create(), 0, 0);
      return !glslang_default_resource();
  }
  ''',
  dependencies: [glslang_libraries, dependency('threads')],
  name: 'glslang 12 or later',
)
if not vulkan_option.require(glslang_links, error_message: 'glslang does not link').allowed()
  subdir_done()
endif

device_sources += files(
  'binding.c',
  'block.c',
  'buffer.c',
  'capability.c',
  'commands.c',
  'compiler.c',
  'device.c',
  'image.c',
  'instance.c',
  'interface.c',
  'kernel.c',
  'launch.c',
  'physical.c',
  'prebuild.c',
  'push.c',
  'shader.c',
  'spirv.c',
  'spirv_constant.c',
)
device_sources += custom_target(
  'vulkan_registry',
  input: ['registry.py', vulkan_registry, spirv_header],
  output: 'registry.c',
  command: [python, '@INPUT@', '@OUTPUT@'],
)
device_dependencies += glslang_libraries
backend_is_built = true
