# For ask_and_tell.cpp, which runs and times its own code, so that there is no kernel here.
name: host_transpose

problem:
  n: 512

parameters:
  ROWS: pow2(2, 64)       # of a tile
  COLUMNS: pow2(2, 64)

constraints:
  - ROWS * COLUMNS <= 1024

metrics:
  gb_per_s: 8 * n * n / time_ms / 1e6

search:
  evaluations: 20
