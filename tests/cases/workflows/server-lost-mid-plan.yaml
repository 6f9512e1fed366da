# Both tasks are planned on the fast server, which fails permanently at 0.5 s. They restart on the slow server and
# finish at 8.5 s. The next job's plan excludes the failed server.
# expect: SELECT DISTINCT status, delay_s FROM jobs ORDER BY job_id => done 8.5 done 8
cells:
  - edge: [{name: fast, speed: 4 GHz}, {name: slow, speed: 1 GHz}]
workloads:
  - from: controller
    arrivals: {at: [0 s, 10 s]}
    retries: 1
    dag:
      tasks: [{name: a, work: 4 Gcycles}, {name: b, work: 4 Gcycles}]
      edges: [{from: a, to: b}]
faults: [{node: edge0, at: 0.5 s}]
policies: [heft, cpop, peft, shortest-job]
