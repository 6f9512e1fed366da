# Wang et al. (MRLCO): one device and one server. A cycle stands for one byte of a task's data. The example replaces the
# workload with a directory's graphs. See docs/published-models.md.
cells:
  - devices: {speed: 1048576 Hz}
    radio: {rate: 7340032 bps, sharing: none, transmit_queue: fifo}
    edge: {speed: 10485760 Hz}
workloads:
  - dag:
      tasks:
        - {name: a, size: 20 MB, work: 20 Mcycles, result: 6 MB}
        - {name: b, size: 40 MB, work: 40 Mcycles, result: 12 MB}
      edges: [{from: a, to: b}]
policies: [heft]
