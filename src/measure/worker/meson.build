# The coordinator's end of a worker, and the messages between them.
core_sources += files(
  'channel.c',
  'disk_cache.c',
  'link.c',
  'memory_limit.c',
  'protocol.c',
  'temporary_folder.c',
  'wire.c',
)

device_sources += files(
  'buffers.c',
  'bursts.c',
  'candidate.c',
  'compile_service.c',
  'device_lock.c',
  'device_service.c',
  'expected.c',
  'generator.c',
  'host_reference.c',
  'inspector.c',
  'local_memory.c',
  'missing_headers.c',
  'observe.c',
  'profile.c',
  'reference_outputs.c',
  'remake.c',
  'sensitivity.c',
  'timing.c',
  'tolerance.c',
  'trials.c',
  'validation.c',
)
worker_main = files('main.c')
