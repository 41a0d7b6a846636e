rule corpora:
    """Every corpus in use."""
    input:
        stages["corpora"],


rule read_corpus:
    """Download or read one split into a table."""
    input:
        inputs(jobs.corpus),
    output:
        layout.corpus("{split}"),
    log:
        layout.log("read_corpus/{split}"),
    benchmark:
        layout.benchmark("read_corpus/{split}")
    conda:
        "../envs/gecrank.yaml"
    threads: 1
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(60),
        gpu=0,
    params:
        arguments=arguments(jobs.corpus),
        checksums=checksums(jobs.corpus),
    shell:
        "gecrank corpus {params.arguments:q} --out {output:q} 2> {log:q}"
