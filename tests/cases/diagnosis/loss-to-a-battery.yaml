# 2 J last for 2 s of computation. The second job arrives at a device that is down.
# expect: SELECT status, loss_reason, end_s FROM jobs ORDER BY job_id => failed battery 2 failed battery 9
cells: [{devices: {speed: 1 GHz, energy: 1 nJ/cycle, battery: 2 J}}]
workloads: [{arrivals: {at: [0 s, 9 s]}, task: {work: 5 Gcycles}}]
policies: [local]
