# c = a * b in single precision, for all sizes: eight programs, and a rule that picks one.
#
#   ktune specs/sgemm_dispatch.yaml
#   ktune pick specs/sgemm_dispatch.yaml --set m=16 --set n=4096 --set k=1000
#   ktune specs/sgemm_dispatch.yaml --set m=16,200 --set n=128 --set k=64,500    # for a CPU
#
# The sizes are arguments, and any will do, also those off the steps. The space is kept small: what
# has one good value for a given tile is derived, and not searched.

problem:
  m: {from: 16, to: 8192, step: 8}
  n: {from: 128, to: 8192, step: 8}
  k: {from: 64, to: 4096, step: 8}

dispatch:
  variants: 8

parameters:                       # the first values make the baseline
  TILE_M: [64, 16, 32, 128]       # a block's tile of c
  TILE_N: [64, 32, 128]
  TILE_K: [16, 8, 32]             # the depth of a slice in shared memory
  ITEMS_M: [8, 4]                 # a thread's tile of c
  ITEMS_N: [8, 4]
  GROUPS: [2, 1, 4]               # of warps, which share the depth of each slice
  ASYNC: {values: [false, true], when: has_async}           # slices bypass the registers
  STAGES: {values: [2, 3, 4], when: ASYNC}                  # slices in shared memory
  BY_COLUMN: {values: [true, false], when: items == 64}     # the order of multiplications

derived:
  on_cuda: device.backend == 'cuda'
  has_clusters: on_cuda and device.arch[:4] in ['sm_9', 'sm_1']    # sm_90 to sm_1xx
  has_async: has_clusters or on_cuda and device.arch[:4] == 'sm_8'
  items: ITEMS_M * ITEMS_N
  threads: TILE_M * TILE_N // items * GROUPS
  lanes_n: 16 if TILE_M < 4 * ITEMS_M else 4 if TILE_N < 8 * ITEMS_N else 8
  loaded: (TILE_M + TILE_N) * TILE_K // threads
  products: TILE_K // GROUPS * items    # of one thread, in one slice
  partial_floats: GROUPS * TILE_M * (TILE_N + 4) if GROUPS > 1 or has_clusters else 0
  shared_bytes: 4 * max(STAGES * TILE_K * (TILE_M + 4 + TILE_N), partial_floats)
  most_registers: 80 if items == 16 else 128 if items == 32 or ASYNC else 168
  resident: min(65536 // (threads * most_registers), device.shared_memory // shared_bytes)

  # How many blocks share a tile. They should fill the compute units evenly, to `layers` blocks
  # each, and take about 9 slices each. Clusters leave one unit in 16 empty. Where the tiles alone
  # would fill under half of their last layer, two blocks share each, if it is deep enough.
  units: device.compute_units
  tiles: ceil_div(m, TILE_M) * ceil_div(n, TILE_N)
  slices: ceil_div(k, TILE_K)
  layers: min(resident, ceil_div(tiles * slices, 9 * units))
  halved: (tiles - 1) % units < units // 2 and slices * units > 8 * tiles
  wanted: max(layers * (units - units // 16) // tiles, 2 if halved else 1)
  splits: min(wanted, slices, 8) if has_clusters else 1

constraints:
  # What the kernel needs: whole warps, and indices that fit an int.
  - TILE_M % (32 // lanes_n * ITEMS_M) == 0 and TILE_N % (lanes_n * ITEMS_N) == 0
  - max(m * n, m * k, k * n) <= 2**30
  # What the device allows.
  - 128 <= threads <= min(device.max_block, 256) and shared_bytes <= device.shared_memory
  # What is worth compiling: enough work between barriers, and loads that fit the registers.
  - 128 <= products <= 2048 and TILE_K // GROUPS >= max(4, items // 8)
  - loaded <= (48 if ASYNC else 24)
  # Tall shapes gain nothing over wide ones.
  - ITEMS_M <= ITEMS_N and TILE_M <= 2 * TILE_N
  # Few items suit only small tiles, which need the most stages to keep enough loads in flight.
  - items == 64 or TILE_M * TILE_N <= 128 * items
  - (STAGES == 4) == (items < 64) or not has_async

arguments:
  c: {type: float, size: [m, n]}
  a: {type: float, size: [m, k], fill: random}
  b: {type: float, size: [k, n], fill: random}
  m: {type: int}
  n: {type: int}
  k: {type: int}

kernels:
  sgemm:
    source:
      cuda: ../kernels/sgemm.h
      opencl: ../kernels/sgemm.h
      vulkan: [../kernels/version.glsl, ../kernels/sgemm.h]
    defines:
      CLUSTERS: has_clusters
      LANES_N: lanes_n
      MIN_BLOCKS: resident
      SNAKE: true
      UNROLL: min(TILE_K // GROUPS, 1024 // items, 16)
    block: threads
    grid: [n / TILE_N, m / TILE_M, splits]
    cluster: [1, 1, splits]
    shared_memory: shared_bytes if on_cuda and shared_bytes > 48 * 1024 else 0
  reference:
    source:
      cuda: ../kernels/sgemm_reference.h
      opencl: ../kernels/sgemm_reference.h
      vulkan: [../kernels/version.glsl, ../kernels/sgemm_reference.h]
    defines: {SIDE: 16, ITEMS: 4}
    block: [16, 16]
    grid: [n / 64, m / 64]
  cublas: {source: ../kernels/sgemm_cublas.cu, call: sgemm_cublas}

yardsticks: [cublas]              # timed beside the variants, on CUDA

validators:
  - argument: c
    kernel: reference

work:
  flop: 2 * m * n * k
  bytes: 4 * (m * k + k * n + m * n)

metrics:
  gflops: 2 * m * n * k / time_ms / 1e6

search:
  time: 60s
