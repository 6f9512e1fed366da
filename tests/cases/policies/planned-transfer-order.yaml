# x is planned first: its 1 MB has the link from 1 s to 2 s. The 2 MB for y are ready at 0.5 s, but do not fit before
# that, so they are sent from 2 s to 4 s. Sharing the link, x would start at 3 s and y at 3.5 s.
# expect: SELECT task, start_s FROM parts WHERE node = 'edge1' ORDER BY task => x 2 y 4
cells: [{edge: {speed: 1 GHz, cores: 2}}, {edge: {speed: 1 GHz, cores: 2}}]
mec_links: {rate: 8 Mbps}
workloads:
  - from: controller
    dag:
      tasks:
        - {name: a, work: 1 Gcycles, pin: edge0}
        - {name: b, work: 0.5 Gcycles, pin: edge0}
        - {name: x, work: 9 Gcycles, pin: edge1}
        - {name: y, work: 1 Gcycles, pin: edge1}
      edges: [{from: a, to: x, data: 1 MB}, {from: b, to: y, data: 2 MB}]
policies: [{name: heft, link_contention: true}]
