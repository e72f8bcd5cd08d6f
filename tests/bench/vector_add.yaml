# 256 MB a buffer: here a tuner's own work on the data is what takes the time.
problem:
  n: 2**26
parameters:
  BLOCK: range(32, 1025, 32)
  ITEMS: range(1, 9)
  WIDTH: [4, 2, 1]
arguments:
  c: {type: float, size: n}
  a: {type: float, size: n, fill: random}
  b: {type: float, size: n, fill: random}
  n: {type: int}
kernels:
  vector_add:
    source: vector_add.cu
    block: BLOCK
    threads: n / (ITEMS * WIDTH)
validators:
  - argument: c
    expression: a[i] + b[i]
