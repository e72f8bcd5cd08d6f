# y = a * x + y: the smallest useful spec. It runs on CUDA, OpenCL and Vulkan.
#
#   ktune specs/saxpy.yaml
#   ktune specs/saxpy.yaml --set n=2**26 --backend opencl

problem:
  n: 2**22

parameters:                 # each reaches the kernel as a macro
  BLOCK: pow2(128, 1024)    # threads in a block
  ITEMS: [1, 2, 4, 8]       # elements for each thread

constraints:
  - BLOCK <= device.max_block

arguments:                  # in the kernel's order
  y: {type: float, size: n, fill: random}
  x: {type: float, size: n, fill: random}
  a: {type: float, value: 2.5}
  n: {type: int}

kernels:
  saxpy:
    source:
      cuda: ../kernels/saxpy.cu
      opencl: ../kernels/saxpy.cl
      vulkan: ../kernels/saxpy.comp
    block: BLOCK
    threads: n / ITEMS

validators:
  - argument: y
    expression: a * x[i] + y[i]

work:
  flop: 2 * n
  bytes: 12 * n

metrics:
  gb_per_s: 12 * n / time_ms / 1e6    # two floats read and one written
