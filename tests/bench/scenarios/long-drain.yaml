# Each task takes 1e9 s while the devices move.
cells: {positions: {at: [[0 m, 0 m]]}, radio: {rate: 1 Gbps}, edge: {speed: 1 GHz}}
devices: {count: 50, speed: 1 Hz, positions: {random: [200 m, 200 m]}, movement: {random_waypoint: {speed: 2 m/s}}}
workloads: {task: {work: 1 Gcycles}}
policies: [local]
