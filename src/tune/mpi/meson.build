core_sources += files(
  'agent.c',
  'cluster.c',
  'device_assignment.c',
  'file_transfer.c',
  'mpi_transport.c',
  'rank_protocol.c',
  'remote_executor.c',
)

# Only ktune-mpi links it.
mpi = dependency('mpi', language: 'c', required: get_option('mpi'))
relay_main = files('relay.c')
