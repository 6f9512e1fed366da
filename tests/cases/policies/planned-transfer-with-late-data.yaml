# As planned-transfer-order, but a fails at 0.75 s. The data for y waits for its planned start
# at 2 s, and no longer for a, whose retry is pending until 100.75 s.
# expect: SELECT start_s FROM parts WHERE task = 'y' => 4
cells: [{edge: {speed: 1 GHz, cores: 2}}, {edge: {speed: 1 GHz, sharing: none}}]
mec_links: {rate: 8 Mbps}
faults: [{node: edge0, at: 0.75 s, for: 50 s}]
workloads:
  - from: controller
    retries: 1
    retry_delay: 100 s
    dag:
      tasks:
        - {name: a, work: 1 Gcycles, pin: edge0}
        - {name: b, work: 0.5 Gcycles, pin: edge0}
        - {name: x, work: 9 Gcycles, pin: edge1}
        - {name: y, work: 1 Gcycles, pin: edge1}
      edges: [{from: a, to: x, data: 1 MB}, {from: b, to: y, data: 2 MB}]
policies: [{name: heft, link_contention: true}]
