# The first job reserves the fast server for 100 s and is dropped at 1 s. The second is then assigned to that server.
# expect: SELECT DISTINCT status, delay_s FROM jobs ORDER BY job_id => dropped NULL done 1
cells:
  - edge: [{name: fast, speed: 4 GHz}, {name: slow, speed: 1 GHz}]
workloads:
  - {name: long, from: controller, deadline: 1 s, on_deadline: drop, task: {work: 400 Gcycles}}
  - {name: short, from: controller, arrivals: {at: [2 s]}, task: {work: 4 Gcycles}}
policies: [heft, cpop, peft, shortest-job]
