# A copy of the stencils' grid, by the driver and by a kernel: the speed that no sweep can pass.
#
#   ktune specs/stencil/copy.yaml

problem:
  real: float
  nx: 512
  ny: nx
  nz: 256

parameters:
  DRIVER: {values: [true, false], define: false}
  BLOCK: {values: [256, 128, 512, 1024], when: not DRIVER}
  ITEMS: {values: [1, 2, 4, 8], when: not DRIVER}
  VECTOR: {values: [1, 2, 4], when: not DRIVER}
  STREAMING: {values: [false, true], when: not DRIVER and device.backend == 'cuda'}

derived:
  bytes: 8 if real == 'double' else 4
  count: nx * ny * nz

constraints:
  - count % VECTOR == 0 and VECTOR * bytes <= 16
  - BLOCK <= device.max_block

arguments:
  next: {type: real, size: count}
  u: {type: real, size: count, fill: random}

kernels:
  copy:
    source: {cuda: &copy ../../kernels/stencil/copy.h, opencl: *copy}
    defines: {REAL: real, COUNT: count}
    block: BLOCK
    threads: count / (ITEMS * VECTOR)

steps:
  - if: DRIVER
    then: [{copy: {from: u, to: next}}]
    else: [{launch: copy}]

validators:
  - {argument: next, config: {DRIVER: true}, rtol: 0, atol: 0}

work:
  bytes: 2 * bytes * count

metrics:
  gb_per_s: 2 * bytes * count / time_ms / 1e6
