# Erlang B for 3 cores and 2 erlangs: 4/19 of the jobs are lost.
# expect: SELECT 1 - met_fraction FROM summary => 0.210526 within 2%
duration: 1e5 s
cells:
  - edge: {speed: 1 GHz, cores: 3, queue_limit: 0}
workloads:
  - {name: w, from: controller, arrivals: {poisson: 2/s}, task: {work: {exponential: 1 Gcycles}}}
policies: [edge]
