# Cobham's formula, with a mean residual of 0.3 s: 1 + 0.3/0.7 and 1 + 0.3/(0.7 x 0.4).
# expect: SELECT mean_delay_s FROM workload_summary ORDER BY workload => 1.42857 2.07143 within 2%
duration: 3e5 s
cells:
  - edge: {speed: 1 GHz, sharing: priority}
workloads:
  - {name: high, from: controller, priority: 1, arrivals: {poisson: 0.3/s}, task: {work: 1 Gcycles}}
  - {name: low, from: controller, arrivals: {poisson: 0.3/s}, task: {work: 1 Gcycles}}
policies: [edge]
