# Each job takes T_max and E_max. Only the one without a deadline is charged for its delay.
# expect: SELECT reward FROM tasks ORDER BY job_id => 0 -1
cells: [{devices: {speed: 1 GHz, cores: 2, energy: 1 nJ/cycle}}]
workloads: [{deadline: 5 s, task: {work: 1 Gcycles}}, {task: {work: 1 Gcycles}}]
policies: [local]
