# Exponential run times make an M/M/1 queue, with a mean delay of 1 / (2 - 1) s. Constant ones would give 0.75 s.
# expect: SELECT mean_delay_s, delay_bound_s FROM summary => 1 0.5 within 5%
duration: 30000 s
cells: [{edge: {speed: 1 GHz}}]
workloads: [{from: controller, arrivals: {poisson: 1/s}, task: {times: {edge: {exponential: 500 ms}}}}]
policies: [edge]
