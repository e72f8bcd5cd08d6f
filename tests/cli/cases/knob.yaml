# One compile serves every configuration: KNOB is a scalar. The time grows with it.
name: knob
parameters:
  KNOB: {values: [4, 1, 2], define: false}
arguments:
  y: {type: uint, size: 64}
  turns: {type: int, value: KNOB * 5000}
kernels:
  spin:
    source: {opencl: knob.cl, cuda: knob.cu}
    threads: 64
    block: 64
validators:
  - argument: y
    expression: i
