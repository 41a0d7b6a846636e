rule scores:
    """Every scorer's scores."""
    input:
        stages["scores"],


rule score:
    """Score one shard's candidates with one scorer."""
    input:
        inputs(jobs.score),
    output:
        layout.scores("{scorer}", "{seed}", "{candidates}", "{split}", "{shard}"),
    log:
        layout.log("score/{scorer}/seed{seed}/{candidates}/{split}/{shard}"),
    benchmark:
        layout.benchmark("score/{scorer}/seed{seed}/{candidates}/{split}/{shard}")
    conda:
        "../envs/gecrank.yaml"
    threads: experiment.threads
    resources:
        mem_mb=per_attempt(6000),
        runtime=per_attempt(480),
        gpu=booking.gpus_to_score,
    params:
        arguments=arguments(jobs.score),
        checksums=checksums(jobs.score),
    shell:
        "gecrank score {params.arguments:q} --out {output:q} 2> {log:q}"
