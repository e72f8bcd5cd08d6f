# Softmax, validated by a reference kernel.
problem: {T: float, rows: 16, cols: 1024}
parameters:
  VARIANT: {values: range(19), define: false}
arguments:
  y: {type: T, size: [rows, cols]}
  x: {type: T, size: [rows, cols], fill: random}
  cols: {type: int}
kernels:
  softmax: &softmax
    source: {cuda: softmax.h, opencl: softmax.h}
    defines: {IS_HALF: T == 'half', IS_BFLOAT16: T == 'bfloat16'}
    arguments: [y, x, cols, {type: int, value: VARIANT}]
    grid: rows
    block: 256
  reference: {<<: *softmax, arguments: [y, x, cols], block: 1}
validators:
  - {argument: y, kernel: reference}
# Any other variant beats the plain one, so only a verdict keeps it from winning.
objective: {maximize: VARIANT}
timing: {samples: 3, cache: warm}
