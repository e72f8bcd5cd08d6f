# Damped Jacobi sweeps for laplacian(u) = f, with u zero outside the grid.
# in_plane.yaml explains the parameters, and has more of them.
#
#   ktune specs/stencil/poisson.yaml --set order=8
#   ktune specs/stencil/poisson.yaml --set nx=72 --set nz=20 --evaluations 10   # for a CPU

problem:
  order: 4                        # of accuracy: 2, 4, ... 12
  real: float                     # or double
  nx: 512
  ny: nx
  nz: 256
  sweeps: 4
  damping: 0.8                    # 1 is plain Jacobi, which diverges above order 2

parameters:
  THREADS_X: [32, 16, 64, 128]
  THREADS_Y: [4, 2, 8, 16]
  ITEMS_Y: [4, 2, 1]
  VECTOR: [4, 2, 1]
  CHUNK: {values: [128, 8, 16, 32, 64, 256], define: false}
  ASYNC: [true, false]
  STAGES: [3, 2, 4]
  STREAMING: {values: [false, true], when: device.backend == 'cuda'}

derived:
  radius: order // 2
  bytes: 8 if real == 'double' else 4
  tile_x: THREADS_X * VECTOR
  tile_y: THREADS_Y * ITEMS_Y
  line: 128 // bytes
  pitch: round_up(tile_x + 2 * round_up(radius, VECTOR), line)
  ring_size: line + 2 * STAGES * pitch * (tile_y + order)
  live_values: (order + 1) * ITEMS_Y * VECTOR * bytes // 4 + 40
  second: >-                      # the central second difference, at distances 1 to 6
    [-2 * (-1)**k * comb(order, radius + k) / comb(order, radius) / k**2 for k in range(1, 7)]
  gain: damping / (6 * sum(second))

constraints:
  - order in range(2, 13, 2)
  - nx % VECTOR == 0 and VECTOR * bytes <= 16
  - (device.backend == 'cuda' and int(device.arch[3:]) >= 80) if ASYNC else STAGES == 2
  - 64 <= THREADS_X * THREADS_Y <= min(device.max_block, 65536 // live_values)
  - live_values <= 255 and ring_size * bytes <= device.shared_memory

arguments:
  next: {type: real, size: [nz, ny, nx]}
  u: {type: real, size: [nz, ny, nx], fill: random}
  f: {type: real, size: [nz, ny, nx], fill: {random: [-nx**2, nx**2]}}
  weights:
    type: real + '8'
    value: "[1 - damping] + [gain * w for w in second] + [-gain * spacing**2]"
  damping: {type: real}
  CHUNK: {type: int}
  ring: {type: real, local: ring_size}
  spacing: {type: real, value: 1 / (nx + 1)}
  nx: {type: int}
  ny: {type: int}
  nz: {type: int}
  order: {type: int}

kernels:
  poisson:
    source: {cuda: &sweep ../../kernels/stencil/poisson.h, opencl: *sweep}
    arguments: [next, u, f, weights, CHUNK, ring]
    defines: {REAL: real, ORDER: order, NX: nx, NY: ny, NZ: nz,
              ITEMS_X: 1, ZIGZAG: 1, UNROLL: 1, MIN_BLOCKS: 1, HALO: SEPARATE}
    block: [THREADS_X, THREADS_Y]
    grid: [nx / tile_x, ny / tile_y, nz / CHUNK]
  poisson_reference:
    source: {cuda: &reference ../../kernels/stencil/reference.h, opencl: *reference}
    arguments: [next, u, f, damping, spacing, nx, ny, nz, order]
    defines: {REAL: real}
    block: 64
    threads: nx * ny * nz

steps:
  - for: sweep
    in: range(sweeps)
    do: [{launch: poisson}, {swap: [u, next]}]

validators:
  - argument: u
    steps:
      - for: sweep
        in: range(sweeps)
        do: [{launch: poisson_reference}, {swap: [u, next]}]

work:
  bytes: 3 * bytes * nx * ny * nz * sweeps

metrics:
  gb_per_s: 3 * bytes * nx * ny * nz * sweeps / time_ms / 1e6

search:
  evaluations: 200
