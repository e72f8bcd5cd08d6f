%YAML 1.1
---
name: "every key"
problem:
  - {n: [64, 1e3], m: n * 2, layout: row-major}
  - {m: device.compute_units, n: min(m, 8), layout: 'column major'}
parameters:
  BLOCK: [2**k for k in range(5, 8)]
  T: [float, unsigned int]
  OPT: {values: ['-O2', -O3, ''], default: -O3, define: false}
  FUSED: [false, true]
  UNROLL: {values: divisors(n), when: ! FUSED}
derived:
  tiles: ceil_div(n, BLOCK)
constraints:
  - BLOCK <= device.max_block && T != 'half'
groups: [[BLOCK, T], [FUSED, UNROLL]]
arguments:
  x: &vector {type: T, size: [n, 2], fill: random, access: read, memory: host}
  y: {<<: [*vector], fill: x[i] * 2, access: read_write}
  z: {type: float4, size: n, fill: {normal: [0, 1]}, symbol: table}
  w: {type: {struct: {a: int, b: half2}}, size: 2, fill: {values: [[1, 2], [3, 4]]}}
  f: {type: "'int' if FUSED else 'long'", size: n, fill: {file: f.npy}}
  out: {type: int, size: tiles}
  tile: {type: float, local: BLOCK}
  map: {tensor_map: {of: x, shape: [n, 2], strides: [n], box: [8, 2], swizzle: 64}}
  left: {type: int, value: n}
  n: {type: int}
kernels:
  first:
    source: {cuda: [a.h, a.cu], opencl: a.cl}
    entry: first<T, BLOCK>
    arguments: [x, {type: int, value: shift}]
    grid: [tiles, 1]
    block: auto
    shared_memory: 4 * BLOCK
    defines: {N: n, KIND: fast}
    options: {cuda: -O3 "-DA=${OPT} b", opencl: [$OPT]}
    include: [headers]
    arch: sm_90a
    cluster: [2, 1]
    cooperative: true
    specialization: {0: BLOCK}
    subgroup_size: 32
  plain:
    language: cuda
    code: |
      __global__ void plain(int *y) { y['[' % 2] = 0; }
    threads: n
    defines: [n, tiles]
steps:
  - {fill: {out: {random: [0, 9]}}, timed: false, queue: 1}
  - for: shift
    in: [0, 4]
    do: [{launch: first, threads: n, block: 32}, {wait: all}]
  - while: left > 1
    do:
      - set: {left: ceil_div(left, 2)}
      - swap: [y, out]
  - if: !FUSED
    then: {copy: {from: x, to: y}}
    else: [{read: {left: out[0]}}, {wait: [1, 2]}]
validators:
  - {argument: y, expression: x[i], rtol: 1e-3, atol: 0, count: n, norm: l2}
  - {argument: y, file: y.npy}
  - {argument: y, kernel: plain}
  - {argument: y, steps: [{launch: plain}]}
  - {argument: y, c: {source: y.c, function: reference}}
  - {argument: y, command: python3 'a b.py'}
  - {argument: y, config: {BLOCK: 32, T: float}}
metrics:
  rate: >
    n / time_ms
objective: [{maximize: rate}, {minimize: registers}]
search: {searcher: {command: [a, b]}, evaluations: 5%, time: 1h30m, target: 1, patience: 9, seed: 1, model: BLOCK}
timing: {warmup: 2, samples: 9, precision: 2%, cache: warm, timeout: 500ms, compile_timeout: 60}
...
