# Each device sends 4 Mbit/s at 1 J/Mbit, so 6 J last 1.5 s. The other device then sends its last 10 Mbit at full rate.
# expect: SELECT status, end_s, energy_j FROM jobs ORDER BY job_id => failed 1.5 6 done 2.75 16
cells:
  - devices: [{name: weak, speed: 1 GHz, battery: 6 J}, {name: wired, speed: 1 GHz}]
    radio: {rate: 8 Mbps, energy: 1000 nJ/bit}
    edge: {speed: 1 GHz}
workloads:
  - {name: w, task: {size: 2 MB, work: 0 cycles}}
policies: [edge]
