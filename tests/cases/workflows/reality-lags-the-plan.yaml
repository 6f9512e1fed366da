# Two uploads are planned at 4 s each, so edge0 is planned to finish at 12 s. They share the radio, so it is busy until
# 16 s. A job that arrives at 12 s would finish there at 18 s, so it is assigned to the slow server, which needs 4 s.
# expect: SELECT DISTINCT delay_s FROM jobs ORDER BY job_id => 12 16 4
cells:
  - devices: {count: 2, speed: 1 GHz}
    radio: {rate: 8 Mbps}
    edge: [{name: fast, speed: 2 GHz}, {name: slow, speed: 1 GHz}]
workloads:
  - {name: uploads, task: {size: 4 MB, work: 8 Gcycles, pin: fast}}
  - {name: late, from: controller, arrivals: {at: [12 s]}, task: {work: 4 Gcycles}}
policies: [heft, cpop, peft]
