# Snakemake reads this profile on every run.
rerun-incomplete: true # redo what a kill interrupted; training resumes from its checkpoint
show-failed-logs: true
