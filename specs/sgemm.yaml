# c = a * b in single precision: a large space, searched on a budget, with a reference kernel.
#
#   ktune specs/sgemm.yaml
#   ktune specs/sgemm.yaml --set m=4096                          # n and k follow m
#   ktune specs/sgemm.yaml --set m=256 --evaluations 20          # small enough for a CPU
#   ktune specs/sgemm.yaml --set m=1000 --set n=333 --set k=77   # any sizes work
#
# Each size gets a program of its own. sgemm_dispatch.yaml tunes a few programs for all sizes.

problem:
  m: 2048
  n: m
  k: m

parameters:                       # the first values make the baseline
  TILE_M: [64, 128, 256, 32]      # a block's tile of c
  TILE_N: [64, 128, 256, 32]
  TILE_K: [16, 8, 32]             # the depth of a slice in shared memory
  ITEMS_M: [4, 8, 16]             # a thread's tile of c
  ITEMS_N: [4, 8, 16]
  LANES_N: [8, 4]                 # the width of a warp, in threads
  STAGES: [2, 1]                  # slices in shared memory; two save a barrier
  BY_COLUMN: [false, true]        # the order of a thread's multiplications
  SNAKE: [true, false]
  UNROLL: {values: [8, 16, 4, 2], when: device.backend != 'vulkan'}
  MIN_BLOCKS: {values: [1, 2, 3, 4], when: device.backend == 'cuda'}    # caps the registers
  ASYNC:                          # slices bypass the registers, from sm_80 on
    values: [false, true]
    when: STAGES == 2 and device.backend == 'cuda' and device.arch[:4] in ['sm_8', 'sm_9', 'sm_1']

derived:
  threads: TILE_M // ITEMS_M * (TILE_N // ITEMS_N)
  loaded: (TILE_M + TILE_N) * TILE_K // threads
  live_values: ITEMS_M * ITEMS_N + 2 * (ITEMS_M + ITEMS_N) + (1 - ASYNC) * loaded + 16
  shared_bytes: 4 * STAGES * TILE_K * (TILE_M + 4 + TILE_N)

constraints:
  # What the kernel needs: whole warps, and indices that fit an int.
  - TILE_M % (32 // LANES_N * ITEMS_M) == 0 and TILE_N % (LANES_N * ITEMS_N) == 0
  - max(m * n, m * k, k * n) <= 2**30
  # What the device allows. CUDA caps static shared arrays at 48 KB.
  - 64 <= threads <= min(device.max_block, 512)
  - shared_bytes <= min(device.shared_memory, 48 * 1024)
  # What is worth compiling: values that fit the registers, and a loop body of modest size.
  - loaded <= 32 and live_values <= min(255, 65536 // (threads * MIN_BLOCKS))
  - UNROLL <= TILE_K and UNROLL * ITEMS_M * ITEMS_N <= 1024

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
    defines: {M: m, N: n, K: k, GROUPS: 1, CLUSTERS: false}
    block: threads
    grid: [n / TILE_N, m / TILE_M]
  reference:
    source:
      cuda: ../kernels/sgemm_reference.h
      opencl: ../kernels/sgemm_reference.h
      vulkan: [../kernels/version.glsl, ../kernels/sgemm_reference.h]
    defines: {SIDE: 16, ITEMS: 4}
    block: [16, 16]
    grid: [n / 64, m / 64]
  cublas: {source: ../kernels/sgemm_cublas.cu, call: sgemm_cublas}

yardsticks: [cublas]              # timed beside the winner, on CUDA

validators:
  - argument: c
    kernel: reference

work:
  flop: 2 * m * n * k
  bytes: 4 * (m * k + k * n + m * n)

metrics:
  gflops: 2 * m * n * k / time_ms / 1e6

search:
  evaluations: 500
