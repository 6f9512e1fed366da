# An overloaded tree of MEC links: a thousand concurrent transfers share a few bottlenecks.
duration: 2.5 s
cells:
  - count: 100
    devices: {count: 10, speed: 1 GHz, energy: 1 nJ/cycle}
    radio: {rate: 100 Mbps, latency: 2 ms}
    edge: {speed: 4 GHz, cores: 2, sharing: fifo}
    uplink: {rate: 100 Mbps, latency: 20 ms}
cloud: {speed: 10 GHz, cores: 100}
mec_links: {layout: [[cell0, cell1], [cell0, cell2], [cell0, cell3], [cell0, cell4], [cell1, cell5], [cell1, cell6], [cell1, cell7], [cell1, cell8], [cell2, cell9], [cell2, cell10], [cell2, cell11], [cell2, cell12], [cell3, cell13], [cell3, cell14], [cell3, cell15], [cell3, cell16], [cell4, cell17], [cell4, cell18], [cell4, cell19], [cell4, cell20], [cell5, cell21], [cell5, cell22], [cell5, cell23], [cell5, cell24], [cell6, cell25], [cell6, cell26], [cell6, cell27], [cell6, cell28], [cell7, cell29], [cell7, cell30], [cell7, cell31], [cell7, cell32], [cell8, cell33], [cell8, cell34], [cell8, cell35], [cell8, cell36], [cell9, cell37], [cell9, cell38], [cell9, cell39], [cell9, cell40], [cell10, cell41], [cell10, cell42], [cell10, cell43], [cell10, cell44], [cell11, cell45], [cell11, cell46], [cell11, cell47], [cell11, cell48], [cell12, cell49], [cell12, cell50], [cell12, cell51], [cell12, cell52], [cell13, cell53], [cell13, cell54], [cell13, cell55], [cell13, cell56], [cell14, cell57], [cell14, cell58], [cell14, cell59], [cell14, cell60], [cell15, cell61], [cell15, cell62], [cell15, cell63], [cell15, cell64], [cell16, cell65], [cell16, cell66], [cell16, cell67], [cell16, cell68], [cell17, cell69], [cell17, cell70], [cell17, cell71], [cell17, cell72], [cell18, cell73], [cell18, cell74], [cell18, cell75], [cell18, cell76], [cell19, cell77], [cell19, cell78], [cell19, cell79], [cell19, cell80], [cell20, cell81], [cell20, cell82], [cell20, cell83], [cell20, cell84], [cell21, cell85], [cell21, cell86], [cell21, cell87], [cell21, cell88], [cell22, cell89], [cell22, cell90], [cell22, cell91], [cell22, cell92], [cell23, cell93], [cell23, cell94], [cell23, cell95], [cell23, cell96], [cell24, cell97], [cell24, cell98], [cell24, cell99]], rate: 200 Mbps, latency: 1 ms}
workloads:
  - name: w
    arrivals: {poisson: 0.8/s}
    deadline: 1 s
    task: {size: {uniform: [100 kB, 500 kB]}, work: {uniform: [300 Mcycles, 1.2 Gcycles]}, result: 20 kB}
policies: [least-loaded]
