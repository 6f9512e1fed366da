# The radio fails during the upload, and is never repaired.
# expect: SELECT status, loss_reason FROM jobs => unfinished stall
cells: [{devices: {speed: 1 GHz}, radio: {rate: 8 Mbps}, edge: {speed: 1 GHz}}]
workloads: [{task: {size: 2 MB, work: 1 Gcycles}}]
faults: [{link: radio0, at: 1 s}]
policies: [edge]
