# The sum of n floats: one kernel, launched on its own output until a single value is left.
#
#   ktune specs/reduce.yaml
#   ktune specs/reduce.yaml --set n=100003 --evaluations 10      # small enough for a CPU

problem:
  n: [2**20, 2**26]               # each size gets its own winner

parameters:
  BLOCK: {values: "pow2(64, 1024)", default: 256}
  ITEMS: {values: "pow2(1, 32)", default: 8}      # loads for each thread
  VECTOR: [1, 2, 4]                             # floats in one load

derived:
  chunk: BLOCK * ITEMS * VECTOR   # the values that one block adds up
  most_sums: round_up(ceil_div(n, 64), 4)

constraints:
  - 64 <= BLOCK <= device.max_block
  - ITEMS * VECTOR <= 64

arguments:                        # buffers end on a whole vector
  sums: {type: float, size: most_sums}
  spare: {type: float, size: most_sums}
  values: {type: float, size: "round_up(n, 4)", fill: random}
  count: {type: int, value: n}

kernels:
  reduce:
    source:
      cuda: ../kernels/reduce.h
      opencl: ../kernels/reduce.h
      vulkan: [../kernels/version.glsl, ../kernels/reduce.h]
    arguments: [sums, values, count]
    block: BLOCK
    grid: count / chunk
  cub: {source: ../kernels/reduce_cub.cu, call: reduce_cub, arguments: [sums, values, count]}

yardsticks: [cub]                 # timed beside the winner, on CUDA

steps:
  - launch: reduce
  - while: count > chunk
    do:
      - set: {count: "ceil_div(count, chunk)"}
      - swap: [sums, spare]
      - {launch: reduce, arguments: [sums, spare, count]}

validators:
  - argument: sums
    count: 1
    c: {source: ../kernels/reduce_reference.c, function: reference}
    # Rounding errors grow as sqrt(n). A relative bound would let lost values pass.
    rtol: 0
    atol: 4e-6 * sqrt(n)

work:
  flop: n
  bytes: 4 * n

metrics:
  gb_per_s: 4 * n / time_ms / 1e6
