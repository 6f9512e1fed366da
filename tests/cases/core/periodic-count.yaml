# 3 x 0.3 rounds to less than 0.9, but that arrival must not count as earlier than the duration.
# expect: SELECT jobs FROM summary => 3
duration: 900 ms
cells:
  - edge: {speed: 1 GHz}
workloads:
  - {name: w, from: controller, arrivals: {periodic: 0.3 s}, task: {work: 1 Mcycles}}
policies: [edge]
