# Intervals are 1 s long. Three jobs of 2 s arrive at 3 s, and end at 5, 7 and 9 s. The job at 99 s ends in the drain.
# expect: SELECT start_s, end_s, arrivals, completions, misses FROM timeline WHERE arrivals OR completions => 3 4 3 0 1 5 6 0 1 0 7 8 0 1 0 9 10 0 1 0 99 100 1 0 0 100 101 0 1 0
# expect: SELECT mean_delay_s, p99_delay_s, abs(p50_delay_s - 4) < 0.07 FROM timeline WHERE start_s = 3 => 4 6 1
# expect: SELECT count(*) FROM timeline => 101
duration: 100 s
cells: [{edge: {speed: 1 GHz}}]
workloads: [{from: controller, arrivals: {at: [3 s, 3 s, 3 s, 99 s]}, deadline: 5 s, task: {work: 2 Gcycles}}]
policies: [edge]
