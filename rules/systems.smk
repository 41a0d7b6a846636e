rule systems:
    """Every system folder."""
    input:
        stages["systems"],


rule outputs:
    """Every system's corrections."""
    input:
        stages["outputs"],


rule tune:
    """Fit one system's selector on dev, and write its self-contained folder."""
    input:
        inputs(jobs.tune),
    output:
        directory(layout.system("{system}", "{run}")),
    log:
        layout.log("tune/{run}{system}"),
    benchmark:
        layout.benchmark("tune/{run}{system}")
    conda:
        "../envs/gecrank.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(120),
        gpu=0,
    params:
        arguments=arguments(jobs.tune),
        checksums=checksums(jobs.tune),
    shell:
        "gecrank tune {params.arguments:q} --threads {threads} --out {output:q} 2> {log:q}"


rule rerank:
    """Correct one split with one system."""
    input:
        inputs(jobs.rerank),
    output:
        text=layout.output("{system}", "{split}", "{run}"),
        explanation=layout.explanation("{system}", "{split}", "{run}"),
    log:
        layout.log("rerank/{run}{system}/{split}"),
    benchmark:
        layout.benchmark("rerank/{run}{system}/{split}")
    conda:
        "../envs/gecrank.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(60),
        gpu=0,
    params:
        arguments=arguments(jobs.rerank),
        checksums=checksums(jobs.rerank),
    shell:
        "gecrank rerank {params.arguments:q} --threads {threads} --explain {output.explanation:q}"
        " --out {output.text:q} 2> {log:q}"
