# The first job leaves edge0 idle until 4 s. The second is inserted in that gap, from 1 to 3 s. The third does not fit
# in the remaining gaps, and runs after the first, from 6 to 8 s.
# expect: SELECT DISTINCT workload, delay_s FROM jobs ORDER BY job_id => first 6 later 2 later 6.5
cells:
  - edge: {count: 2, speed: 1 GHz}
workloads:
  - name: first
    from: controller
    dag:
      tasks: [{name: a, work: 4 Gcycles, pin: edge1}, {name: b, work: 2 Gcycles, pin: edge0}]
      edges: [{from: a, to: b}]
  - {name: later, from: controller, arrivals: {at: [1 s, 1.5 s]}, task: {work: 2 Gcycles, pin: edge0}}
policies: [heft, cpop, peft]
