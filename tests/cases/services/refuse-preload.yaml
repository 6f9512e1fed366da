# refuse: preloaded edge0 memory
services:
  - {name: f, count: 3, memory: 3 GB, preload: edge} # here
cells: [{edge: {speed: 1 GHz, memory: 8 GB}}]
workloads: [{from: controller, task: {service: f, work: 1 Gcycles}}]
policies: [edge]
