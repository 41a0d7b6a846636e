rule generators:
    """Every trained generator."""
    input:
        stages["generators"],


rule candidates:
    """Every candidate list."""
    input:
        stages["candidates"],


rule train_generator:
    """Fine-tune the corrector, on all its data or on all but one fold."""
    input:
        inputs(jobs.train_generator),
    output:
        directory(layout.generator("{generator}", "{part}")),
    log:
        layout.log("train_generator/{generator}/{part}"),
    benchmark:
        layout.benchmark("train_generator/{generator}/{part}")
    conda:
        "../envs/gecrank.yaml"
    threads: experiment.threads
    resources:
        mem_mb=per_attempt(12000),
        runtime=per_attempt(1440),
        gpu=GPUS,
    params:
        arguments=arguments(jobs.train_generator),
        checksums=checksums(jobs.train_generator),
        harmless=harmless(jobs.train_generator),
        checkpoints=layout.checkpoints("generators/{generator}/{part}"),
    shell:
        "gecrank train {params.arguments:q} {params.harmless:q} --keep-checkpoints"
        " --checkpoints {params.checkpoints:q} --out {output:q} 2> {log:q}"


rule generate:
    """Decode one shard's beams; those that scorers train on, out of fold."""
    input:
        inputs(jobs.generate),
    output:
        layout.generated("{candidates}", "{split}", "{shard}"),
    log:
        layout.log("generate/{candidates}/{split}/{shard}"),
    benchmark:
        layout.benchmark("generate/{candidates}/{split}/{shard}")
    conda:
        "../envs/gecrank.yaml"
    threads: experiment.threads
    resources:
        mem_mb=per_attempt(6000),
        runtime=per_attempt(480),
        gpu=booking.gpus_to_score,
    params:
        arguments=arguments(jobs.generate),
        checksums=checksums(jobs.generate),
    shell:
        "gecrank generate {params.arguments:q} --threads {threads} --out {output:q} 2> {log:q}"


rule import_candidates:
    """Read one shard of the user's own lists, in place of generation."""
    input:
        inputs(jobs.import_candidates),
    output:
        layout.imported("{candidates}", "{split}", "{shard}"),
    log:
        layout.log("import_candidates/{candidates}/{split}/{shard}"),
    benchmark:
        layout.benchmark("import_candidates/{candidates}/{split}/{shard}")
    conda:
        "../envs/gecrank.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(60),
        gpu=0,
    params:
        arguments=arguments(jobs.import_candidates),
        checksums=checksums(jobs.import_candidates),
    shell:
        "gecrank import {params.arguments:q} --out {output:q} 2> {log:q}"
