# A job of three 2 s tasks occupies the server. A 1 s job that arrives at 1 s runs next under shortest-job, and last
# under heft.
# expect: SELECT delay_s FROM jobs JOIN runs USING (run_id) ORDER BY policy, job_id => 6 6 7 2
cells:
  - edge: {speed: 1 GHz}
workloads:
  - name: long
    from: controller
    dag: {tasks: [{name: a, work: 2 Gcycles}, {name: b, work: 2 Gcycles}, {name: c, work: 2 Gcycles}]}
  - {name: short, from: controller, arrivals: {at: [1 s]}, task: {work: 1 Gcycles}}
policies: [heft, shortest-job]
