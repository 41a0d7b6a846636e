# From corpus to report. config.yaml names the experiment and explains every setting.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"


# The report, and so everything that it rests on.
rule all:
    default_target: True
    input:
        layout.report,


include: "rules/fetch.smk"
include: "rules/corpora.smk"
include: "rules/candidates.smk"
include: "rules/labels.smk"
include: "rules/models.smk"
include: "rules/scores.smk"
include: "rules/systems.smk"
include: "rules/report.smk"
