rule labels:
    """Every labelled list."""
    input:
        stages["labels"],


rule label:
    """Extract one shard's edits and, where there is gold, its token labels."""
    input:
        inputs(jobs.label),
    output:
        layout.labels("{candidates}", "{split}", "{shard}"),
    log:
        layout.log("label/{candidates}/{split}/{shard}"),
    benchmark:
        layout.benchmark("label/{candidates}/{split}/{shard}")
    conda:
        "../envs/gecrank.yaml"
    threads: experiment.threads
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(120),
        gpu=0,
    params:
        arguments=arguments(jobs.label),
        checksums=checksums(jobs.label),
    shell:
        "gecrank label {params.arguments:q} --threads {threads} --out {output:q} 2> {log:q}"
