# The absolute deadlines are 10 s, 5.5 s and 6 s. The first task is not preempted.
# expect: SELECT workload FROM jobs ORDER BY finish_s => loose early short
cells:
  - edge: {speed: 1 GHz, sharing: edf}
workloads:
  - {name: loose, from: controller, deadline: 10 s, task: {work: 3 Gcycles}}
  - {name: short, from: controller, arrivals: {at: [2 s]}, deadline: 4 s, task: {work: 1 Gcycles}}
  - {name: early, from: controller, arrivals: {at: [2.5 s]}, deadline: 3 s, task: {work: 1 Gcycles}}
policies: [edge]
