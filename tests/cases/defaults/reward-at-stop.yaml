# Four jobs of 10 s are cut off at 2 s. The first has missed its deadline, and so has the second, whose deadline is the
# stop time: both are charged E_max. The third is censored. The fourth has no deadline, so it is lost, and is charged
# E_max and (2 s + T_max) / T_max.
# expect: SELECT reward FROM tasks ORDER BY job_id => -1 -1 NULL -2.2
# expect: SELECT mean_reward FROM summary => -1.4
stop: 2 s
cells: [{devices: {speed: 1 GHz, cores: 4, energy: 1 nJ/cycle}}]
workloads:
  - {deadline: 1 s, task: &task {work: 10 Gcycles}}
  - {deadline: 2 s, task: *task}
  - {deadline: 3 s, task: *task}
  - {task: *task}
policies: [local]
