# Which language-model requests should a small edge GPU serve, and which a fast but distant cloud? See docs/services.md.
duration: 10 min
services:
  - name: assistant
    memory: 14 GB
    preload: [edge, cloud]
    llm: {iteration_work: 15 Mcycles, prefill_work: 0.2 Mcycles, decode_work: 0.3 Mcycles, max_batch_size: 32, kv_cache_per_token: 0.5 MB}
cells:
  - devices: {count: 20, speed: 100 MHz, memory: 4 GB}
    radio: {rate: 100 Mbps, latency: 5 ms}
    edge: {speed: 1 GHz, memory: 24 GB}
    uplink: {rate: 1 Gbps, latency: 60 ms}
cloud: {speed: 3 GHz, memory: 80 GB}
workloads:
  - name: completion
    arrivals: {poisson: 0.2/s}
    task: {service: assistant, pin: edge, size: 1 kB, result: 100 B, prompt_tokens: {uniform: [20, 200]}, output_tokens: {uniform: [2, 10]}}
  - name: summary
    arrivals: {poisson: 0.02/s}
    task: {service: assistant, pin: edge, size: 12 kB, result: 1 kB, prompt_tokens: {uniform: [1000, 5000]}, output_tokens: {uniform: [100, 400]}}
policies: [least-loaded]
sweep:
  workloads.completion.task.pin: [edge, cloud]
  workloads.summary.task.pin: [edge, cloud]
