# The first upload is sent after 1.5 slots and arrives after 1.9, and the second after 1.7 and 2.1. Each computes for one.
# expect: SELECT upload_s, finish_s FROM parts ORDER BY job_id => 0.2 0.3 0.3 1.4
slot: 100 ms
cells: [{devices: {speed: 1 GHz}, radio: {rate: 10 Mbps, latency: 40 ms}, edge: {speed: 1 GHz}}]
workloads:
  - {task: {size: 1.5 Mbit, work: 100 Mcycles}}
  - {arrivals: {at: [1 s]}, task: {size: 1.7 Mbit, work: 100 Mcycles}}
policies: [edge]
