# Row sums, validated by an expression.
problem: {T: float, rows: 16, cols: 4096}
parameters:
  VARIANT: {values: range(18), define: false}
arguments:
  y: {type: T, size: rows}
  x: {type: T, size: [rows, cols], fill: random}
  cols: {type: int}
kernels:
  row_sums:
    source: {cuda: reduction.h, opencl: reduction.h}
    defines: {IS_HALF: T == 'half', IS_BFLOAT16: T == 'bfloat16'}
    arguments: [y, x, cols, {type: int, value: VARIANT}]
    grid: rows
    block: 256
validators:
  - {argument: y, expression: sum(x[i * cols + j] for j in range(cols))}
# Any other variant beats the plain one, so only a verdict keeps it from winning.
objective: {maximize: VARIANT}
timing: {samples: 3, cache: warm}
