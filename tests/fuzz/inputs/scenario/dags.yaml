cells: {edge: {count: 2, speed: 5000 MIPS}}
workloads:
  - from: controller
    arrivals: {at: [0 s, 4 s]}
    dag:
      tasks: [{name: a, work: 1 MI, pin: edge1}, {name: b, times: {edge0: 1 s, edge: 2 s}}]
      edges: [{from: a, to: b, data: 1 kB}]
  - {from: controller, dag: {random: {tasks: {uniform: [5, 50]}, edge_probability: 0.1, work: 5 MI}}}
  - {from: controller, retries: 1, dag: {file: [dax, stg/diamond.stg], negative: zero}}
policies: [heft, shortest-job]
