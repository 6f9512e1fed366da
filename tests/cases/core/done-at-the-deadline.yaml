# 0.1 + 0.2 rounds to more than 0.3, and the job is still on time.
# expect: SELECT status FROM jobs => done
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 80 Mbps, down_rate: unlimited}
    edge: {speed: 1 GHz}
workloads:
  - {name: w, deadline: 300 ms, on_deadline: drop, task: {size: 1 MB, work: 200 Mcycles, result: 1 kB}}
policies: [edge]
