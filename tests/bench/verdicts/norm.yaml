# Layer normalisation, validated by a C function.
problem: {T: float, rows: 16, cols: 1024}
parameters:
  VARIANT: {values: range(20), define: false}
arguments:
  y: {type: T, size: [rows, cols]}
  x: {type: T, size: [rows, cols], fill: random}
  weight: {type: T, size: cols, fill: random}
  bias: {type: T, size: cols, fill: random}
  rows: {type: int}
  cols: {type: int}
  epsilon: {type: float, value: 1e-5}
  fraction_bits: {type: int, value: 10 if T == 'half' else 7 if T == 'bfloat16' else 23}
kernels:
  layer_norm:
    source: {cuda: norm.h, opencl: norm.h}
    defines: {IS_HALF: T == 'half', IS_BFLOAT16: T == 'bfloat16'}
    arguments: [y, x, weight, bias, cols, epsilon, {type: int, value: VARIANT}]
    grid: rows
    block: 256
validators:
  - {argument: y, c: {source: norm_reference.c, function: layer_norm}}
# Any other variant beats the plain one, so only a verdict keeps it from winning.
objective: {maximize: VARIANT}
timing: {samples: 3, cache: warm}
