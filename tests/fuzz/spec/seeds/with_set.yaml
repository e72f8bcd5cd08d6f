parameters: {A: {values: [1], default: 1}}
kernels: {k: {source: k.cu, grid: A}}
A=32,64