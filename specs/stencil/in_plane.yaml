# Repeated smoothing of a 3D grid by a star stencil, computed by the in-plane method.
#
#   ktune specs/stencil/in_plane.yaml
#   ktune specs/stencil/in_plane.yaml --set order=2,4,8,12 --set real=double --set sweeps=10
#   ktune specs/stencil/in_plane.yaml --set nx=72 --set nz=20 --evaluations 10   # for a CPU

problem:
  order: 8                        # 2, 4, ... 12: the star reaches order / 2 points each way
  real: float                     # or double
  nx: 512
  ny: nx
  nz: 256
  sweeps: 1

parameters:                       # the first values make the baseline, and suit an H200
  THREADS_X: [32, 16, 64, 128]    # the block
  THREADS_Y: [4, 2, 8, 16, 32, 1]
  ITEMS_X: [1, 2]                 # a thread's tile, in vectors
  ITEMS_Y: [4, 2, 1, 8]
  VECTOR: [4, 2, 1]               # values in one load or store
  CHUNK: {values: [128, 8, 16, 32, 43, 64, 86, 256], define: false}   # planes for each block
  ZIGZAG: [false, true]           # sweep every other chunk downwards
  UNROLL: "[min(2, order // 2), 1, order // 2]"                       # of the loop over planes
  HALO: [SEPARATE, VERTICAL, HORIZONTAL, FULL]                        # see kernels/stencil/halo.h
  ASYNC: [true, false]            # load planes in the background
  STAGES: [3, 2, 4, 6]            # planes in shared memory
  STREAMING: {values: [false, true], when: device.backend == 'cuda'}  # evict the output first

derived:
  radius: order // 2
  bytes: 8 if real == 'double' else 4
  falloff: "[1 / (k + 1) if k <= radius else 0 for k in range(8)]"
  threads: THREADS_X * THREADS_Y
  points: ITEMS_X * ITEMS_Y * VECTOR
  tile_x: THREADS_X * ITEMS_X * VECTOR
  tile_y: THREADS_Y * ITEMS_Y
  line: 128 // bytes
  pitch: round_up(tile_x + 2 * round_up(radius, VECTOR), line)
  ring_size: line + STAGES * pitch * (tile_y + order)

  # Occupancy: the blocks that fit a compute unit, and the mean number that are at work on one.
  live_values: (order + 1) * points * bytes // 4 + 40
  resident: >-
    min(65536 // (threads * round_up(live_values, 8)), 2048 // threads, 16,
        (device.shared_memory + 1024) // (ring_size * bytes + 1024))
  chunks: ceil_div(nz, CHUNK)
  share: ceil_div(nx, tile_x) * ceil_div(ny, tile_y) * chunks / device.compute_units
  busy: share / ceil_div(ceil(share), max(resident, 1))

  # Three bounds on the time, as multiples of a copy's: bytes moved, instructions issued, and too
  # few bytes in flight. The constants were fitted on an H200, at orders 4, 6 and 10.
  rereads: 1 + order * (chunks - 1) / nz
  traffic: (1 + rereads * (1 + (order / tile_x + order / tile_y) / 4)) / 2
  instructions: 3 * order + 1 + 6 * (order / VECTOR + order / ITEMS_Y) + 140 / points
  work: rereads * ceil(share) / share * instructions / 85
  latency: rereads * 11000 / (busy * tile_x * tile_y * bytes * (STAGES - 1 if ASYNC else 0.5))
  cost: cbrt(traffic**3 + work**3 + latency**3)

constraints:
  - order in range(2, 13, 2)
  - nx % VECTOR == 0 and VECTOR * bytes <= 16
  - (device.backend == 'cuda' and int(device.arch[3:]) >= 80) if ASYNC else STAGES == 2
  - 64 <= threads <= device.max_block
  - live_values <= 255 and resident >= 1

arguments:
  next: {type: real, size: [nz, ny, nx]}
  u: {type: real, size: [nz, ny, nx], fill: random}
  weights: {type: real + '8', value: "[w / (6 * sum(falloff) - 5) for w in falloff]"}
  CHUNK: {type: int}
  ring: {type: real, local: ring_size}
  nx: {type: int}
  ny: {type: int}
  nz: {type: int}
  order: {type: int}

kernels:
  in_plane:
    source: {cuda: &sweep ../../kernels/stencil/in_plane.h, opencl: *sweep}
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
    do: [{launch: in_plane}, {swap: [u, next]}]

validators:
  - argument: u
    steps:
      - for: sweep
        in: range(sweeps)
        do: [{launch: star_reference}, {swap: [u, next]}]

work:
  bytes: 2 * bytes * nx * ny * nz * sweeps

metrics:
  gb_per_s: 2 * bytes * nx * ny * nz * sweeps / time_ms / 1e6
  modelled: cost

search:
  evaluations: 500
  model: cost
