# No link joins the two cells.
# expect: SELECT status, loss_reason, end_s FROM jobs => failed no_route 1
cells: [{count: 2, edge: {speed: 1 GHz}}]
workloads:
  - from: controller
    dag:
      tasks: [{name: a, work: 1 Gcycles, pin: edge0}, {name: b, work: 1 Gcycles, pin: edge1}]
      edges: [{from: a, to: b, data: 1 MB}]
policies: [least-loaded]
