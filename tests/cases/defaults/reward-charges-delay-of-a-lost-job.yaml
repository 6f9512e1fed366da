# T_max is 1 s. The first job earns 1 - 2 x 1. The second is dropped on arrival and is charged 2 x T_max. The third
# fails after 0.25 s, and is charged 2 x (0.25 s + T_max).
# expect: SELECT reward FROM tasks ORDER BY job_id => -1 -2 -2.5
objective: {delay: 2}
cells: [{devices: {speed: 1 GHz, queue_limit: 0}}]
faults: [{node: device0, at: 2.25 s}]
workloads: [{arrivals: {at: [0 s, 0.5 s, 2 s]}, task: {work: 1 Gcycles}}]
policies: [local]
