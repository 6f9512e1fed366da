# The fast server would take 5 + 0.5 s for the first task. On the slow one the service is warm, and each takes 1 s.
# expect: SELECT mean_delay_s FROM summary => 2 2 2
services: [{name: f, startup_time: 5 s, preload: edge1}]
cells: [{edge: [{speed: 2 GHz}, {speed: 1 GHz}]}]
workloads:
  - from: controller
    dag: {tasks: [{name: a, service: f, work: 1 Gcycles}, {name: b, service: f, work: 1 Gcycles}], edges: [{from: a, to: b}]}
policies: [heft, cpop, peft]
