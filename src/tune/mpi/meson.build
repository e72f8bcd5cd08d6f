core_sources += files(
  'agent.c',
  'cluster.c',
  'letters.c',
  'luggage.c',
  'post.c',
  'remote.c',
  'roster.c',
  'squadron.c',
)

# Only ktune-mpi links it.
mpi = dependency('mpi', language: 'c', required: get_option('mpi'))
relay_main = files('relay.c')
