# Needs snakemake-executor-plugin-slurm. The GPUs and threads of a job are settings of the workflow.
executor: slurm
jobs: 100
retries: 1
keep-going: true
rerun-incomplete: true
latency-wait: 60
default-resources:
  mem_mb: 8000
  runtime: 120
  # slurm_partition: gpu
  # slurm_account: my-project
