# For 1 s they get 2 and 6 Mbps, and then 1 and 3 Mbps.
# expect: SELECT upload_s FROM parts ORDER BY job_id => 3 2
cells: [{devices: {count: 2, speed: 1 GHz}, radio: {rate: {trace: halving.csv}}, edge: {speed: 1 GHz}}]
workloads:
  - {from: device0, task: {size: 4 Mbit, work: 1 Mcycles, bandwidth_share: 0.25}}
  - {from: device1, task: {size: 9 Mbit, work: 1 Mcycles}}
policies: [edge]
