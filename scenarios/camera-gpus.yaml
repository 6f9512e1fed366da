# How many GPUs do 64 cameras need for a p99 delay of 50 ms, with and without batching? See docs/services.md.
duration: 20 s
warmup: 2 s
services:
  - name: detector
    memory: 4 GB
    preload: gpu
    batching: {max_size: 16, max_wait: 2 ms, fixed_work: 3 Mcycles}
cells:
  - devices: {count: 64, speed: 10 MHz}
    radio: {rate: 10 Gbps, latency: 1 ms}
    edge: {name: gpu, count: 2, speed: 1 GHz, memory: 16 GB}
workloads:
  - name: frames
    arrivals: {periodic: 33.3 ms}
    deadline: 50 ms
    on_deadline: drop
    task: {service: detector, size: 100 kB, result: 1 kB, work: 0.5 Mcycles}
policies: [edge]
sweep:
  services.detector.batching.max_size: [1, 16]
  cells.0.edge.count: [2, 6, 7]
