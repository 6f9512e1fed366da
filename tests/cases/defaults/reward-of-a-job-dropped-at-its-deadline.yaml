# The workload asks for the drop, so the job is charged only the quarter of E_max that it used.
# expect: SELECT reward FROM tasks => -0.25
cells: [{devices: {speed: 1 GHz, energy: 1 nJ/cycle}}]
workloads: [{deadline: 250 ms, on_deadline: drop, task: {work: 1 Gcycles}}]
policies: [local]
