# With a delay weight, both parts of the best split finish simultaneously. Unsplit times of 2 s and 1 s give shares of
# 1/3 and 2/3, and a reward of 1 - (2/3)/2.
# expect: SELECT local_share, delay_s FROM tasks => 0.3333333 0.6666667
# expect: SELECT mean_reward, reward_bound FROM summary => 0.6666667 0.6666667
objective: {delay: 1}
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 16 Mbps}
    edge: {speed: 4 GHz}
workloads:
  - {name: w, task: {size: 1 MB, work: 2 Gcycles}}
policies: [greedy]
