duration: 1 min
cells:
  - count: 4
    positions: {grid: 500 m}
    radio: {bandwidth: 20 MHz, shadowing: 6 dB, fading: rayleigh}
    edge: {speed: 8 GHz}
    uplink: {rate: {trace: rates/numbers.csv, rate_column: DL}}
devices:
  - {count: 3, speed: 1 GHz, positions: {random: [1 km, 1 km]}, movement: {random_waypoint: {speed: 3 km/h, pause: 10 s}}}
  - {speed: 1 GHz, movement: {file: movement/two-nodes.tcl}}
handover: {hysteresis: 3 dB}
objective: {delay: 1}
workloads: {arrivals: {trace: arrivals/numbers.csv}, task: {work: 1 MI}}
policies: [greedy]
