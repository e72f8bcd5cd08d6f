# The transpose of a matrix of floats, checked exactly against an expression.
#
#   ktune specs/transpose.yaml
#   ktune specs/transpose.yaml --set rows=301 --set columns=77 --evaluations 10  # for a CPU

problem:
  rows: 8192
  columns: rows

parameters:                       # the first values make the baseline
  TILE_ROWS: [32, 64, 128]
  TILE_COLUMNS: [32, 64, 128]
  BLOCK: [256, 128, 512, 1024]
  VECTOR: [1, 2, 4]               # floats in one global load or store
  DOWNWARDS: [false, true]        # the order in which blocks take tiles

derived:
  items: TILE_ROWS * TILE_COLUMNS // (BLOCK * VECTOR)
  down: rows / TILE_ROWS
  across: columns / TILE_COLUMNS

constraints:
  - rows % VECTOR == 0 and columns % VECTOR == 0
  - 1 <= items <= 16
  - BLOCK <= device.max_block
  - 4 * TILE_ROWS * (TILE_COLUMNS + 1) <= min(device.shared_memory, 48 * 1024)

arguments:
  transposed: {type: float, size: [columns, rows]}
  matrix: {type: float, size: [rows, columns], fill: random}

kernels:
  transpose:
    source:
      cuda: ../kernels/transpose.h
      opencl: ../kernels/transpose.h
      vulkan: [../kernels/version.glsl, ../kernels/transpose.h]
    defines: {ROWS: rows, COLUMNS: columns}
    block: BLOCK
    grid: [down if DOWNWARDS else across, across if DOWNWARDS else down]

validators:
  - argument: transposed
    expression: matrix[i % rows * columns + i // rows]
    rtol: 0
    atol: 0

work:
  bytes: 8 * rows * columns

metrics:
  gb_per_s: 8 * rows * columns / time_ms / 1e6    # each float is read and written
