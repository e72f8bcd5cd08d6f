# A kernel of a few microseconds. scale_in_graph.cu times the same configurations.
problem:
  n: [2**14, 2**18, 2**21]
parameters:
  BLOCK: {values: "pow2(32, 1024)", default: 256, define: false}
  ITEMS: {values: "pow2(1, 16)", define: false}
  WIDTH: {values: [1, 2, 4], define: false}
constraints: [n % WIDTH == 0]
arguments:
  y: {type: float, size: n}
  x: {type: float, size: n, fill: random}
  a: {type: float, value: 1.5}
  n: {type: int}
kernels:
  scale:
    source: scale.cu
    entry: scale<ITEMS, WIDTH>
    block: BLOCK
    threads: n / (ITEMS * WIDTH)
validators:
  - argument: y
    expression: a * x[i]
