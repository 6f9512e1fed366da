# The battery starts with 5 J and gains 2 W, so it is full at 2.5 s and discards the rest. From 10 s it loses 1 W, and is
# empty at 20 s. From 30 s it gains 0.5 W while the device is down, and has 1 J at 32 s, which lasts 2 s.
# expect: SELECT time_s, kind FROM incidents ORDER BY time_s => 20 battery_empty 32 node_up 34 battery_empty
duration: 35 s
cells:
  - devices:
      speed: 1 GHz
      idle_power: 1 W
      battery: 10 J
      battery_initial: 50%
      harvest_power: {trace: harvest.csv, repeat: false}
workloads: [{task: {work: 1 Mcycles}}]
policies: [local]
