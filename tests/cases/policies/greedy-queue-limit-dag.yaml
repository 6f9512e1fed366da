# The edge admits one of the two tasks. The other runs on the device, for 1 s.
# expect: SELECT status, delay_s FROM jobs => done 1
cells: [{devices: {speed: 1 GHz}, radio: {rate: 100 Mbps}, edge: {speed: 10 GHz, queue_limit: 0}}]
workloads: [{dag: {tasks: [{name: a, work: 1 Gcycles}, {name: b, work: 1 Gcycles}]}}]
policies: [greedy]
