# Between entry and exit tasks of 1 s, tasks of 3, 2 and 2 s take 4 s on two cores; their lower bound is 3.5 s.
# expect: SELECT DISTINCT mean_delay_s, delay_bound_s FROM summary => 6 5.5
cells:
  - edge: {speed: 1 GHz, cores: 2}
workloads:
  - from: controller
    dag:
      tasks:
        - {name: first, work: 1 Gcycles}
        - {name: a, work: 2 Gcycles}
        - {name: b, work: 2 Gcycles}
        - {name: c, work: 3 Gcycles}
        - {name: last, work: 1 Gcycles}
      edges:
        - {from: first, to: a}
        - {from: first, to: b}
        - {from: first, to: c}
        - {from: a, to: last}
        - {from: b, to: last}
        - {from: c, to: last}
policies: [heft, cpop, shortest-job]
