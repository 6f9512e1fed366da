# The mean in decibels of the uploads of four devices, at different distances from their station.
# expect: SELECT mean_upload_sinr_db / avg(upload_sinr_db), count(DISTINCT upload_sinr_db) FROM summary, parts => 1 4 within 0.001%
cells: [{positions: {grid: 1 m}, radio: {bandwidth: 10 MHz}, edge: {speed: 1 GHz}}]
devices: {count: 4, speed: 1 GHz, positions: {random: [400 m, 400 m]}}
workloads: [{task: {size: 10 kB, work: 1 Mcycles}}]
policies: [edge]
