# `meson test --benchmark` builds and runs these.
benchmark(
  'space',
  executable('bench_space', 'space.c', dependencies: core, build_by_default: false),
  timeout: 300,
)

# Takes recordings, which are not part of the project: `ninja tests/bench/bench_regret`.
executable('bench_regret', 'regret.c', dependencies: core, build_by_default: false)

# Takes recordings too: `ninja tests/bench/bench_compile_wait`.
executable(
  'bench_compile_wait',
  'compile_wait.c',
  '../unit/tune/simulation.c',
  include_directories: include_directories('..'),
  dependencies: core,
  build_by_default: false,
)

# For rate.py.
executable('bench_compilers', 'compilers.c', dependencies: core, build_by_default: false)

benchmark(
  'coordinator',
  executable('bench_coordinator', 'coordinator.c', dependencies: core, build_by_default: false),
  timeout: 300,
)

# Takes a back end: `ninja tests/bench/bench_call`.
executable('bench_call', 'call.c', dependencies: [device, ktune_library], build_by_default: false)
