# a is pinned to the slow server, and starts the service there in 5 s. b follows it without a second cold start.
# expect: SELECT mean_delay_s FROM summary => 7 7
services: [{name: f, startup_time: 5 s}]
cells: [{edge: [{speed: 2 GHz}, {speed: 1 GHz}]}]
workloads:
  - from: controller
    dag:
      tasks: [{name: a, service: f, work: 1 Gcycles, pin: edge1}, {name: b, service: f, work: 1 Gcycles}]
      edges: [{from: a, to: b}]
policies: [heft, peft]
