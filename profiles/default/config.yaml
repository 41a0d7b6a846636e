# Snakemake reads this profile on every run.
rerun-incomplete: true # redo what a kill interrupted; training resumes from its checkpoint
scheduler: greedy # the other starts a solver for each job
show-failed-logs: true
force-use-threads: true # else Snakemake starts a second Python, by a path that breaks at a space
