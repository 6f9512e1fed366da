duration: 60 s                                   # tasks arrive for 60 s; queued tasks then finish
cells:                                           # one base station
  - devices: {count: 8, speed: 1 GHz}            # eight phones
    radio: {rate: 100 Mbps, latency: 2 ms}       # shared by the phones
    edge: {speed: 4 GHz, cores: 2}               # the server at the base station
workloads:
  - arrivals: {poisson: 1/s}                     # per phone
    deadline: 500 ms
    task: {size: 500 kB, work: {exponential: 400 Mcycles}, result: 10 kB}
policies: [local, edge, greedy]                  # each runs on the same tasks
