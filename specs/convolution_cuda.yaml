# A 2D convolution whose filter is a __constant__ variable, which `symbol` fills before a launch.
# convolution.yaml tunes the same kernel on OpenCL and Vulkan.
#
#   ktune specs/convolution_cuda.yaml
#   ktune specs/convolution_cuda.yaml --set height=1080 --set width=1920 --set side=7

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
  weights: {type: float, size: side**2, fill: random, memory: constant, symbol: weights}
  height: {type: int}
  width: {type: int}
  side: {type: int}

kernels:
  convolution:
    source: {cuda: ../kernels/convolution.h}
    arguments: [result, image]
    defines: {HEIGHT: height, WIDTH: width, SIDE: side}
    block: threads
    grid: [width / tile_x, height / tile_y]
  reference:
    source: {cuda: ../kernels/convolution_reference.h}
    arguments: [result, image, weights, height, width, side]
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
