# A workflow from a file, on four heterogeneous servers. To try your own, in WfFormat, DAX, DOT, STG or node-link JSON:
#   mecsim run scenarios/workflow-file.yaml --set workloads.0.dag.file=mine.xml
cells:
  - {count: 2, edge: {speed: 1 GHz}}
  - edge: {speed: 2 GHz}
  - edge: {speed: 4 GHz}
mec_links: {rate: 100 Mbps, latency: 1 ms}
workloads:
  - name: inspection
    from: controller
    dag:
      file: ../data/samples/inspection.json
      reference_speed: 1 GHz # the file's run times were measured at this speed
policies: [heft, cpop, peft, shortest-job, greedy, round-robin]
