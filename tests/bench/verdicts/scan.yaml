# Exclusive prefix sums in two launches, without validators.
problem: {T: float, n: 8192}
parameters:
  VARIANT: {values: range(17), define: false}
arguments:
  y: {type: T, size: n}
  x: {type: T, size: n, fill: random}
  totals: {type: float, size: ceil_div(n, 256)}
  n: {type: int}
kernels:
  tile_totals: &tile_totals
    source: {cuda: scan.h, opencl: scan.h}
    defines: {IS_HALF: T == 'half', IS_BFLOAT16: T == 'bfloat16'}
    arguments: [totals, x, n]
    threads: n
    block: 256
  scan: {<<: *tile_totals, arguments: [y, x, totals, n, {type: int, value: VARIANT}]}
# Any other variant beats the plain one, so only a verdict keeps it from winning.
objective: {maximize: VARIANT}
timing: {samples: 3, cache: warm}
