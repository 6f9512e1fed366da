# The second job waits 1 s for the first upload, and then has the whole rate: 1 + 1.002 x = 2 (1 - x).
# expect: SELECT edge_share FROM tasks WHERE job_id = 1 => 0.333111 within 0.1%
cells:
  - devices: {speed: 1 MHz}
    radio: {rate: 8 Mbps, transmit_queue: fifo}
    edge: {speed: 1 GHz, sharing: none}
workloads:
  - {task: {size: 1 MB, work: 2 Mcycles, pin: edge}}
  - {task: {size: 1 MB, work: 2 Mcycles}}
policies: [greedy]
