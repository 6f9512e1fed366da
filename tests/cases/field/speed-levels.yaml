# 1e-27 x f^2 x 1e9 cycles is 1 J at 1 GHz and 4 J at 2 GHz. Only the tight deadline needs the higher speed.
# expect: SELECT workload, delay_s, energy_j FROM jobs ORDER BY job_id => loose 1 1 tight 0.5 4
cells:
  - devices: {speed: 2 GHz, speed_levels: [1 GHz, 2 GHz], capacitance: 1e-27}
workloads:
  - {name: loose, deadline: 1.5 s, task: {work: 1 Gcycles}}
  - {name: tight, arrivals: {at: [5 s]}, deadline: 600 ms, task: {work: 1 Gcycles}}
policies: [greedy]
