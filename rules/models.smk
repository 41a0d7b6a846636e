rule models:
    """Every trained scorer."""
    input:
        stages["models"],


rule train_scorer:
    """Train one scorer with one seed."""
    input:
        inputs(jobs.train_scorer),
    output:
        directory(layout.model("{scorer}", "{seed}")),
    log:
        layout.log("train_scorer/{scorer}/seed{seed}"),
    benchmark:
        layout.benchmark("train_scorer/{scorer}/seed{seed}")
    conda:
        "../envs/gecrank.yaml"
    threads: experiment.threads
    resources:
        mem_mb=per_attempt(12000),
        runtime=per_attempt(1440),
        gpu=GPUS,
    params:
        arguments=arguments(jobs.train_scorer),
        checksums=checksums(jobs.train_scorer),
        harmless=harmless(jobs.train_scorer),
        checkpoints=layout.checkpoints("models/{scorer}/seed{seed}"),
    shell:
        "gecrank train {params.arguments:q} {params.harmless:q} --keep-checkpoints"
        " --checkpoints {params.checkpoints:q} --out {output:q} 2> {log:q}"
