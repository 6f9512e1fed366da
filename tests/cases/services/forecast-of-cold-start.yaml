# The fast server would take 5 + 0.5 s, and the slow one, where the service is warm, takes 1 s.
# expect: SELECT node, finish_s FROM parts => edge1 1
services: [{name: f, startup_time: 5 s, preload: edge1}]
cells: [{edge: [{speed: 2 GHz}, {speed: 1 GHz}]}]
workloads: [{from: controller, task: {service: f, work: 1 Gcycles}}]
policies: [{name: greedy, edge_scope: reachable}]
