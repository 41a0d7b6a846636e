# snakemake --profile profiles/slurm --config gpus=1
executor: slurm
jobs: 100
latency-wait: 60 # a shared file system shows a finished job's output late
retries: 1 # with twice the memory and time; training resumes from its checkpoint
slurm-status-command: squeue # sacct needs accounting, which not every cluster has
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
# Set your cluster's names here if it has no defaults.
# default-resources: {slurm_account: my-account, slurm_partition: my-partition}
