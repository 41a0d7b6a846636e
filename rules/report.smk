from gecrank.formats.text import write_lines


rule metrics:
    """The table of every system's scores."""
    input:
        layout.metrics,


rule describe_experiment:
    """Write the settings out in full, for the stages that read a whole results folder."""
    output:
        layout.experiment,
    log:
        layout.log("describe_experiment"),
    localrule: True
    params:
        settings=lambda wildcards: experiment.to_json(),
    run:
        write_lines(Path(output[0]), [params.settings])


rule measure:
    """Score every output, with intervals and gains over its baseline."""
    input:
        inputs(jobs.measure),
    output:
        layout.metrics,
    log:
        layout.log("measure"),
    benchmark:
        layout.benchmark("measure")
    conda:
        "../envs/gecrank.yaml"
    threads: experiment.threads
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(120),
        gpu=0,
    params:
        arguments=arguments(jobs.measure),
        checksums=checksums(jobs.measure),
    shell:
        "gecrank measure {params.arguments:q} --threads {threads} --out {output:q} 2> {log:q}"


rule attend:
    """Read VERNet's attention on a few sentences."""
    input:
        inputs(jobs.attend),
    output:
        layout.attention("{scorer}"),
    log:
        layout.log("attend/{scorer}"),
    benchmark:
        layout.benchmark("attend/{scorer}")
    conda:
        "../envs/gecrank.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(30),
        gpu=booking.gpus_to_score,
    params:
        arguments=arguments(jobs.attend),
        checksums=checksums(jobs.attend),
    shell:
        "gecrank attend {params.arguments:q} --out {output:q} 2> {log:q}"


rule report:
    """Write the page, and its tables and figures beside it."""
    input:
        inputs(jobs.report),
    output:
        layout.report,
    log:
        layout.log("report"),
    benchmark:
        layout.benchmark("report")
    conda:
        "../envs/gecrank.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(4000),
        runtime=per_attempt(60),
        gpu=0,
    params:
        arguments=arguments(jobs.report),
        checksums=checksums(jobs.report),
    shell:
        "gecrank report {params.arguments:q} --out {output:q} 2> {log:q}"
