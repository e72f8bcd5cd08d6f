# Repeated smoothing of a 3D grid by a star stencil, computed by the forward-plane method.
#
#   ktune specs/stencil/forward_plane.yaml
#   ktune specs/stencil/forward_plane.yaml --set order=2,4,8,12 --set real=double --set sweeps=10
#   ktune specs/stencil/forward_plane.yaml --set nx=72 --set nz=20 --evaluations 10   # for a CPU

problem:
  order: 8                        # 2, 4, ... 12: the star reaches order / 2 points each way
  real: float                     # or double
  nx: 512
  ny: nx
  nz: 256
  sweeps: 1

parameters:
  THREADS_X: [32, 16, 64, 128]    # the block
  THREADS_Y: [8, 1, 2, 4, 16, 32]
  ITEMS_X: [1, 2]                 # a thread's tile, in vectors
  ITEMS_Y: [2, 1, 4, 8]
  VECTOR: [4, 2, 1]               # values in one load or store
  CHUNK: {values: [64, 8, 16, 32, 43, 86, 128, 256], define: false} # planes for each block
  ZIGZAG: [true, false]           # sweep every other chunk downwards
  UNROLL: "[1, 2, order // 2, order + 1]"                       # of the loop over planes
  COPY: [ASYNC, BULK, PLAIN]                                    # see kernels/stencil/ring.h
  STAGES: [3, 2, 4, 6]            # planes in shared memory
  STREAMING: {values: [true, false], when: device.backend == 'cuda'}

derived:
  radius: order // 2
  bytes: 8 if real == 'double' else 4
  sm: int(device.arch[3:]) if device.backend == 'cuda' else 0
  threads: THREADS_X * THREADS_Y
  points: ITEMS_X * ITEMS_Y * VECTOR
  tile_x: THREADS_X * ITEMS_X * VECTOR
  tile_y: THREADS_Y * ITEMS_Y
  slice: (tile_x + 2 * round_up(radius, VECTOR)) * (tile_y + order)
  live_values: (order + 1) * points * bytes // 4 + 40
  resident: >-                    # blocks that fit a compute unit
    min(65536 // (threads * round_up(live_values, 8)), 2048 // threads, 16,
        (device.shared_memory + 1024) // (STAGES * slice * bytes + 1152))
  falloff: "[1 / (k + 1) if k <= radius else 0 for k in range(8)]"

constraints:
  - order in range(2, 13, 2)
  - nx % VECTOR == 0 and VECTOR * bytes <= 16
  - COPY == 'PLAIN' or sm >= (80 if COPY == 'ASYNC' else 90)
  - COPY != 'BULK' or VECTOR * bytes == 16
  - COPY != 'PLAIN' or STAGES == 2
  - 64 <= threads <= device.max_block
  - live_values <= 255 and resident >= 1

arguments:
  next: {type: real, size: [nz, ny, nx]}
  u: {type: real, size: [nz, ny, nx], fill: random}
  weights: {type: real + '8', value: "[w / (6 * sum(falloff) - 5) for w in falloff]"}
  CHUNK: {type: int}
  ring: {type: real, local: STAGES * slice}
  nx: {type: int}
  ny: {type: int}
  nz: {type: int}
  order: {type: int}

kernels:
  forward_plane:
    source: {cuda: &sweep ../../kernels/stencil/forward_plane.h, opencl: *sweep}
    arguments: [next, u, weights, CHUNK, ring]
    defines: {REAL: real, ORDER: order, NX: nx, NY: ny, NZ: nz, MIN_BLOCKS: resident}
    block: [THREADS_X, THREADS_Y]
    grid: [nx / tile_x, ny / tile_y, nz / CHUNK]
  star_reference:
    source: {cuda: &reference ../../kernels/stencil/reference.h, opencl: *reference}
    arguments: [next, u, nx, ny, nz, order]
    defines: {REAL: real}
    block: 64
    threads: nx * ny * nz

steps:
  - for: sweep
    in: range(sweeps)
    do: [{launch: forward_plane}, {swap: [u, next]}]

validators:
  - argument: u
    steps:
      - for: sweep
        in: range(sweeps)
        do: [{launch: star_reference}, {swap: [u, next]}]

metrics:
  gb_per_s: 2 * bytes * nx * ny * nz * sweeps / time_ms / 1e6

search:
  evaluations: 500
