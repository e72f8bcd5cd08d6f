problem:
  - {m: {from: 16, to: 8192, step: 8}, n: {from: 1024, to: m}, kind: [a, b], padded: n + 1}
  - {m: 3, n: 5, kind: a, padded: 8}
dispatch: {variants: 4, weight: 1 / m}
parameters: {BLOCK: divisors(m)}
kernels: {k: {source: k.cl, threads: n, block: BLOCK}}
