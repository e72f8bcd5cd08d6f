# A matrix product with a bias, validated by a reference kernel.
problem: {T: float, m: 128, n: 128, k: 128}
parameters:
  VARIANT: {values: range(18), define: false}
arguments:
  y: {type: T, size: [m, n]}
  a: {type: T, size: [m, k], fill: random}
  b: {type: T, size: [k, n], fill: random}
  bias: {type: T, size: n, fill: random}
  m: {type: int}
  n: {type: int}
  k: {type: int}
kernels:
  gemm: &gemm
    source: {cuda: gemm.h, opencl: gemm.h}
    defines: {IS_HALF: T == 'half', IS_BFLOAT16: T == 'bfloat16'}
    arguments: [y, a, b, bias, m, n, k, {type: int, value: VARIANT}]
    threads: [n, m]
    block: [16, 16]
  reference: {<<: *gemm, arguments: [y, a, b, bias, m, n, k]}
validators:
  - {argument: y, kernel: reference}
# Any other variant beats the plain one, so only a verdict keeps it from winning.
objective: {maximize: VARIANT}
timing: {samples: 3, cache: warm}
