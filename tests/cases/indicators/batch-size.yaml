# Three tasks share a batch, and the fourth is alone: (3 + 3 + 3 + 1) / 4.
# expect: SELECT mean_batch_size FROM summary => 2.5
services: [{name: detector, preload: edge, batching: {max_size: 3, max_wait: 1 s, fixed_work: 1 Mcycles}}]
cells: [{edge: {speed: 1 GHz}}]
workloads: [{from: controller, arrivals: {at: [0 s, 0 s, 0 s, 5 s]}, task: {service: detector, work: 1 Mcycles}}]
policies: [edge]
