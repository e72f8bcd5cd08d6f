# A stable radix sort of 32-bit keys, lowest digit first. Its three kernels must agree on the
# parameters, so they are tuned together, and the time is that of the whole sort.
#
#   ktune specs/radix_sort.yaml
#   ktune specs/radix_sort.yaml --set n=100003 --evaluations 10  # small enough for a CPU

problem:
  n: 2**22

parameters:
  BITS: {values: "range(2, 7)", default: 4}       # sorted by one pass
  BLOCK: {values: "pow2(64, 512)", default: 128}
  ITEMS: {values: "range(3, 24, 4)", default: 7}  # keys for each thread; odd avoids bank conflicts

derived:
  radix: 2**BITS
  chunks: ceil_div(n, BLOCK * ITEMS)
  shared_bytes: 4 * (BLOCK * ITEMS + radix * BLOCK * 33 // 32 + BLOCK + radix)

constraints:
  - radix <= BLOCK <= device.max_block
  - shared_bytes <= min(device.shared_memory, 48 * 1024)

arguments:
  keys: {type: uint32, size: n, fill: {random: [0, 2**32]}}
  spare: {type: uint32, size: n}
  counts: {type: uint32, size: [radix, chunks]}
  totals: {type: uint32, size: radix}
  n: {type: int}
  shift: {type: int, value: 0}

kernels:
  histogram:
    source:
      cuda: ../kernels/radix_histogram.h
      opencl: ../kernels/radix_histogram.h
      vulkan: [../kernels/version.glsl, ../kernels/radix_histogram.h]
    arguments: [counts, keys, n, shift]
    block: BLOCK
    grid: chunks
  scan:
    source:
      cuda: ../kernels/radix_scan.h
      opencl: ../kernels/radix_scan.h
      vulkan: [../kernels/version.glsl, ../kernels/radix_scan.h]
    arguments: [counts, totals, n]
    block: BLOCK
    grid: radix
  scatter:
    source:
      cuda: ../kernels/radix_scatter.h
      opencl: ../kernels/radix_scatter.h
      vulkan: [../kernels/version.glsl, ../kernels/radix_scatter.h]
    arguments: [spare, keys, counts, totals, n, shift]
    block: BLOCK
    grid: chunks

steps:
  - for: shift
    in: range(0, 32, BITS)
    do:
      - launch: histogram
      - launch: scan
      - launch: scatter
      - swap: [keys, spare]

validators:
  - argument: keys
    c: {source: ../kernels/radix_reference.c, function: reference}

metrics:
  mkeys_per_s: n / time_ms / 1e3
