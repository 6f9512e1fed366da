# Which keep-alive suits 500 serverless functions of skewed popularity on one server? See docs/services.md.
duration: 4 h
services:
  - {name: function, count: 500, memory: 256 MB, image_size: 50 MB, startup_time: 500 ms, keep_alive: 10 min}
cells:
  - edge: {speed: 3 GHz, cores: 8, memory: 64 GB, storage: 100 GB}
    uplink: {rate: 1 Gbps, latency: 20 ms}
cloud: {speed: 3 GHz}
workloads:
  - from: controller
    arrivals: {poisson: 2/s}
    task: {service: {group: function, zipf: 1.1}, work: {exponential: 150 Mcycles}}
policies: [edge]
sweep:
  services.function.keep_alive: [10 s, 1 min, 10 min, 30 min, 1 h, unlimited]
