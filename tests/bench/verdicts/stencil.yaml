# A clamped five-point stencil, without validators.
problem: {T: float, height: 64, width: 64}
parameters:
  VARIANT: {values: range(16), define: false}
arguments:
  y: {type: T, size: [height, width]}
  x: {type: T, size: [height, width], fill: random}
  height: {type: int}
  width: {type: int}
  limit: {type: float, value: 30}
kernels:
  stencil:
    source: {cuda: stencil.h, opencl: stencil.h}
    options: {opencl: -cl-std=CL2.0}
    defines: {IS_HALF: T == 'half', IS_BFLOAT16: T == 'bfloat16'}
    arguments: [y, x, height, width, limit, {type: int, value: VARIANT}]
    threads: [width, height]
    block: [16, 16]
# Any other variant beats the plain one, so only a verdict keeps it from winning.
objective: {maximize: VARIANT}
timing: {samples: 3, cache: warm}
