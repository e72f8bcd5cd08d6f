# Time against energy: compute a weight, or read it from a table? It needs an NVIDIA GPU.
# A mix keeps both the arithmetic units and the memory busy, which is fast but not frugal.
#
#   ktune specs/energy.yaml
#   ktune specs/energy.yaml --set terms=32

problem:
  n: 2**25
  terms: 96

parameters:
  STORED: [0, 2, 4, 6, 8]    # blocks, of every eight, that read the table
  BLOCK: [256, 512]

arguments:
  y: {type: float, size: n}
  x: {type: float, size: n, fill: random}
  table: {type: float, size: n, fill: (1 - (i / (2 * n))**terms) / (1 - i / (2 * n))}

kernels:
  weigh:
    source:
      cuda: ../kernels/weigh.h
      opencl: ../kernels/weigh.h
      vulkan: [../kernels/version.glsl, ../kernels/weigh.h]
    defines: {N: n, TERMS: terms}
    block: BLOCK
    threads: n / 4

validators:
  - argument: y
    expression: x[i] * table[i]

observe: [energy]    # gives energy_j, power_w, the clocks and the temperature

metrics:
  energy_mj: 1000 * energy_j

objective:
  - minimize: time_ms
  - minimize: energy_mj
