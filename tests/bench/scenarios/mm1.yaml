# M/M/1 at 90% load.
duration: 2222222 s
cells: {devices: {count: 1, speed: 1 GHz}}
workloads:
  - {name: w, arrivals: {poisson: 0.9/s}, task: {work: {exponential: 1 Gcycles}}}
policies: [local]
