# The Laplacian of a 3D field that is zero outside its grid.
# in_plane.yaml explains the parameters, and has more of them.
#
#   ktune specs/stencil/laplacian.yaml --set order=8
#   ktune specs/stencil/laplacian.yaml --set nx=72 --set nz=20 --evaluations 10   # for a CPU

problem:
  order: 4                        # of accuracy: 2, 4, ... 12
  real: float                     # or double
  nx: 512
  ny: nx
  nz: 256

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
  ring_size: line + STAGES * pitch * (tile_y + order)
  live_values: (order + 1) * ITEMS_Y * VECTOR * bytes // 4 + 40
  second: >-                      # the central second difference, at distances 1 to 6
    [-2 * (-1)**k * comb(order, radius + k) / comb(order, radius) / k**2 for k in range(1, 7)]

constraints:
  - order in range(2, 13, 2)
  - nx % VECTOR == 0 and VECTOR * bytes <= 16
  - (device.backend == 'cuda' and int(device.arch[3:]) >= 80) if ASYNC else STAGES == 2
  - 64 <= THREADS_X * THREADS_Y <= min(device.max_block, 65536 // live_values)
  - live_values <= 255 and ring_size * bytes <= device.shared_memory

arguments:
  out: {type: real, size: [nz, ny, nx]}
  u: {type: real, size: [nz, ny, nx], fill: random}
  weights: {type: real + '8', value: "[w / spacing**2 for w in [-6 * sum(second)] + second + [0]]"}
  CHUNK: {type: int}
  ring: {type: real, local: ring_size}
  spacing: {type: real, value: 1 / (nx + 1)}
  nx: {type: int}
  ny: {type: int}
  nz: {type: int}
  order: {type: int}

kernels:
  in_plane:
    source: {cuda: &sweep ../../kernels/stencil/in_plane.h, opencl: *sweep}
    arguments: [out, u, weights, CHUNK, ring]
    defines: {REAL: real, ORDER: order, NX: nx, NY: ny, NZ: nz,
              ITEMS_X: 1, ZIGZAG: 1, UNROLL: 1, MIN_BLOCKS: 1, HALO: SEPARATE}
    block: [THREADS_X, THREADS_Y]
    grid: [nx / tile_x, ny / tile_y, nz / CHUNK]
  laplacian_reference:
    source: {cuda: &reference ../../kernels/stencil/reference.h, opencl: *reference}
    arguments: [out, u, spacing, nx, ny, nz, order]
    defines: {REAL: real}
    block: 64
    threads: nx * ny * nz

validators:
  - {argument: out, kernel: laplacian_reference}

work:
  bytes: 2 * bytes * nx * ny * nz

metrics:
  gb_per_s: 2 * bytes * nx * ny * nz / time_ms / 1e6

search:
  evaluations: 200
