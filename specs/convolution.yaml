# A 2D convolution whose filter is an argument in constant memory: a __constant pointer in OpenCL,
# and a uniform block in Vulkan. CUDA has no such arguments; see convolution_cuda.yaml.
#
#   ktune specs/convolution.yaml
#   ktune specs/convolution.yaml --set height=200 --set side=5 --evaluations 10  # for a CPU

problem:
  height: 4096
  width: height
  side: 15                        # of the filter

parameters:                       # the first values make the baseline
  THREADS_X: [16, 32, 8, 64]
  THREADS_Y: [8, 16, 4, 32]
  VECTOR: [1, 2, 4]               # the width of a thread's tile of the result
  ITEMS: [1, 2, 4, 8]             # its height

derived:
  threads: THREADS_X * THREADS_Y
  tile_x: THREADS_X * VECTOR
  tile_y: THREADS_Y * ITEMS
  shared_bytes: 4 * round_up(tile_x + side - 1, 4) * (tile_y + side - 1)

constraints:
  - side % 2 == 1 and width % VECTOR == 0
  - 64 <= threads <= min(device.max_block, 512)
  - shared_bytes <= min(device.shared_memory, 48 * 1024)
  - VECTOR * ITEMS * side**2 <= 8192        # the length of the unrolled code

arguments:
  result: {type: float, size: [height, width]}
  image: {type: float, size: [height, width], fill: random}
  weights: {type: float, size: "round_up(side**2, 4)", fill: random, memory: constant}
  height: {type: int}
  width: {type: int}
  side: {type: int}

kernels:
  convolution:
    source:
      opencl: ../kernels/convolution.h
      vulkan: [../kernels/version.glsl, ../kernels/convolution.h]
    arguments: [result, image, weights]
    defines: {HEIGHT: height, WIDTH: width, SIDE: side}
    block: threads
    grid: [width / tile_x, height / tile_y]
  reference:
    source:
      opencl: ../kernels/convolution_reference.h
      vulkan: [../kernels/version.glsl, ../kernels/convolution_reference.h]
    defines: {BLOCK: 8}
    block: [8, 8]
    threads: [width, height]

validators:
  - argument: result
    kernel: reference

work:
  flop: 2 * height * width * side**2
  bytes: 8 * height * width

metrics:
  gflops: 2 * height * width * side**2 / time_ms / 1e6
