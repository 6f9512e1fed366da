# refuse: detector memory
services:
  - {name: detector, memory: 9 GB} # here
cells: [{edge: {speed: 1 GHz, memory: 8 GB}}]
workloads: [{from: controller, task: {service: detector, work: 1 Gcycles}}]
policies: [edge]
