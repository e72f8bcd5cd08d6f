# `meson test --benchmark` builds and runs these.
benchmark(
  'space',
  executable('bench_space', 'space.c', dependencies: core, build_by_default: false),
  timeout: 300,
)
