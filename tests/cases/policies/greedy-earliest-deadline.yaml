# The edge has 10 s of work, but the urgent task overtakes all except the running second, of which 0.5 s is left.
# Its device computes 0.5 Gcycles by then, and the other 0.8 Gcycles take 0.8 / 11 s on both.
# expect: SELECT status, round(delay_s, 6) FROM jobs WHERE workload = 'urgent' => done 0.572727
cells: [{devices: {speed: 1 GHz}, radio: {rate: 100 Mbps}, edge: {speed: 10 GHz, sharing: edf}}]
workloads:
  - {name: bulk, from: controller, arrivals: {at: [0 s, 0 s, 0 s, 0 s, 0 s, 0 s, 0 s, 0 s, 0 s, 0 s]}, task: {work: 10 Gcycles}}
  - {name: urgent, arrivals: {at: [0.5 s]}, deadline: 1 s, task: {work: 1.3 Gcycles}}
policies: [greedy]
