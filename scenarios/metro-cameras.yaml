# Cameras across a city send frames to GPUs in two data centres. How many GPUs keep the p99 delay under 100 ms, even
# while one data centre is cut off? docs/tutorial.md finds out. The figures are illustrative.
duration: 60 s
replications: 5
services:
  - {name: detector, preload: gpu, batching: {max_size: 8, max_wait: 2 ms, fixed_work: 10 Mcycles}}
cells:
  - name: street
    count: 12
    devices: {count: 8, speed: 10 MHz}
    radio: {rate: 200 Mbps, latency: 2 ms}
  - name: centre
    count: 2
    edge: {name: gpu, count: 2, speed: 1 GHz, price_per_hour: 1.2, idle_power: 60 W, busy_power: 300 W,
           electricity_price: 0.25, carbon_intensity: 300 g/kWh}
switches: [{name: agg, count: 4}]
links:
  - {between: [street, agg], rate: 1 Gbps, latency: 0.2 ms}
  - {among: agg, layout: ring, rate: 1 Gbps, latency: 0.5 ms, name: ring}
  - {between: [[agg0, agg2], centre], rate: 10 Gbps, latency: 0.1 ms, name: trunk}
faults: [{link: trunk0, at: 30 s, for: 15 s}]
workloads:
  - name: frames
    arrivals: {periodic: 100 ms, on_time: {exponential: 2 s}, off_time: {exponential: 4 s}}
    task: {service: detector, size: 100 kB, work: 5 Mcycles, result: 1 kB}
    slo: {p99_delay: 100 ms}
policies: [edge]
