# How many GPUs serve a trace of language-model requests? See docs/size-llm-serving.md. The trace is synthetic, and the
# figures are illustrative.
services:
  - name: model
    memory: 16 GB
    preload: gpu
    llm: {iteration_work: 12 Mcycles, prefill_work: 0.15 Mcycles, decode_work: 0.25 Mcycles,
          kv_cache_per_token: 0.5 MB, max_batch_size: 64}
cells:
  - edge: {name: gpu, count: 1, speed: 1 GHz, memory: 40 GB, price_per_hour: 2}
workloads:
  - name: chat
    from: controller
    arrivals: {trace: ../data/samples/llm-requests.csv, prompt_tokens_column: prompt, output_tokens_column: output}
    task: {service: model}
    slo: {p99_time_to_first_token: 1 s, p99_time_per_output_token: 40 ms}
policies: [least-loaded]
