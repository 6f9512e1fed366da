# The cells are not connected, so branches on different servers could not join. The job is placed on one server.
# expect: SELECT DISTINCT status, delay_s FROM jobs => done 3
cells:
  - {count: 2, edge: {speed: 1 GHz}}
workloads:
  - from: controller
    dag:
      tasks: [{name: a, work: 1 Gcycles}, {name: b, work: 1 Gcycles}, {name: c, work: 1 Gcycles}]
      edges: [{from: a, to: c, data: 1 kB}, {from: b, to: c, data: 1 kB}]
policies: [heft, cpop, peft]
