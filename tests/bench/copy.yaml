# The driver's own copy between two buffers: the yardstick for kernels that memory limits.

problem:
  n: 2**26

arguments:
  target: {type: float, size: n}
  source: {type: float, size: n, fill: random}

kernels:
  reference:
    source:
      cuda: ../../kernels/copy_reference.h
      opencl: ../../kernels/copy_reference.h
      vulkan: [../../kernels/version.glsl, ../../kernels/copy_reference.h]
    defines: {BLOCK: 256, N: n}
    block: 256
    threads: n

steps:
  - copy: {from: source, to: target}

validators:
  - {argument: target, kernel: reference, rtol: 0, atol: 0}

metrics:
  gb_per_s: 8 * n / time_ms / 1e6    # each float is read and written

timing:
  samples: 50
