# One task of 10 Mbit and 1 Gcycles, with a result of 1 Mbit. In its own cell it takes 0.1 + 1 + 0.01 = 1.11 s.
# In another cell, the MEC link adds 2 x 10 ms and halves the rate: 0.24 s of transfers. The servers there take 1 / 1.14
# and 1 / 1.16 s, for totals of 1.1172 s and 1.1021 s. Only the last is faster than the task's own cell.
# expect: SELECT count(*) FROM parts WHERE node = 'edge2' => 4
# expect: SELECT max(delay_s) FROM jobs => 1.102069
cells:
  - devices: {speed: 1 MHz}
    radio: {rate: 100 Mbps}
    edge: {speed: 1 GHz}
  - edge: {speed: 1.14 GHz}
  - edge: {speed: 1.16 GHz}
mec_links: {rate: 50 Mbps, latency: 10 ms}
workloads:
  - task: {size: 10 Mbit, work: 1 Gcycles, result: 1 Mbit}
policies: [{name: edge, edge_scope: reachable}, heft, cpop, peft]
