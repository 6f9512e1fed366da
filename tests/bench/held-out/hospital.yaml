# Bedside monitors and imaging carts share a deadline-ordered server. Work is known only to within 15%.
duration: 400 s
cells:
  - count: 2
    devices:
      - {name: monitor, count: 30, speed: 400 MHz, energy: 0.3 nJ/cycle}
      - {name: cart, count: 4, speed: 2.5 GHz, energy: 0.8 nJ/cycle}
    radio: {rate: 80 Mbps, latency: 3 ms, energy: 50 nJ/bit}
    edge: {speed: 4 GHz, cores: 2, sharing: edf, energy: 0.8 nJ/cycle}
    uplink: {rate: 40 Mbps, latency: 20 ms, energy: 80 nJ/bit}
cloud: {speed: 12 GHz, energy: 1.5 nJ/cycle, sharing: none}
workloads:
  - name: ecg
    from: monitor
    arrivals: {poisson: 0.4/s}
    deadline: 400 ms
    work_error: 0.15
    task: {size: {uniform: [50 kB, 250 kB]}, work: {uniform: [150 Mcycles, 700 Mcycles]}, result: 1 kB}
  - name: ultrasound
    from: cart
    arrivals: {poisson: 0.15/s}
    deadline: {uniform: [2 s, 4 s]}
    work_error: 0.15
    task: {size: {uniform: [5 MB, 20 MB]}, work: 110 cycles/bit, result: 200 kB}
replications: 3
policies: [marginal-cost, hierarchical]
