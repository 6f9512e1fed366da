# Tang and Wong, 2022: 50 devices offload to 5 servers in slots. See docs/published-models.md.
duration: 10 s
episodes: 100
slot: 100 ms
cells:
  - devices: {count: 50, speed: 2.5 GHz}
    radio: {rate: 14 Mbps, sharing: per_device, transmit_queue: fifo}
    edge: {count: 5, speed: 41.8 GHz, sharing: fair_per_source}
workloads:
  - arrivals: {periodic: 100 ms, phase: 0 s, probability: 0.3}
    deadline: 1 s
    on_deadline: drop
    task: {size: {uniform: [2 Mbit, 5 Mbit]}, work: 297 cycles/bit}
policies: [local, edge]
