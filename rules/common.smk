import os
import sys

from gecrank.modeling.processes import discard_checkpoints
from gecrank.pipeline.code import fingerprint
from gecrank.pipeline.experiment import load_experiment
from gecrank.pipeline.jobs import Jobs
from gecrank.pipeline.layers import require_distinct_keys
from gecrank.pipeline.machine import Booking, expose_package, usable_gpus
from gecrank.pipeline.records import claim_results, require_records
from gecrank.pipeline.targets import stage_files
from gecrank.runtime.errors import InputError

try:
    # Snakemake has read these, but lets a repeated key override the first in silence.
    require_distinct_keys(workflow.configfiles)
    experiment = load_experiment(Path(workflow.basedir), config)
    require_records(experiment.layout)
except InputError as error:
    print(f"gecrank: {error}", file=sys.stderr, flush=True)
    # Snakemake would wrap any exception, SystemExit too, in a traceback. Nothing is open yet.
    os._exit(2)

expose_package()
if any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method):
    # Where another conda environment is active, the job's takes its place, behind ours.
    shell.prefix('set -euo pipefail; PATH="$CONDA_PREFIX/bin:$PATH"; ')

layout = experiment.layout
jobs = Jobs(experiment)
stages = stage_files(jobs)

GPUS = usable_gpus(experiment.gpus)
booking = Booking(workflow, GPUS)


onstart:
    booking.start()
    claim_results(layout)


# Not sooner: a model that was finished after Snakemake died counts as incomplete, and is run again.
onsuccess:
    for job in workflow.dag.jobs:
        if job.name.startswith("train_") and Path(job.output[0]).exists():
            discard_checkpoints(Path(job.params.checkpoints))


wildcard_constraints:
    candidates="[^/]+",
    generator="[^/]+",
    scorer="[^/]+",
    split="[^/]+",
    system="[^/]+",
    part=r"all|fold\d+",
    run=r"(seeds/\d+/)?",
    seed=r"\d+",
    shard=r"\d+",


def inputs(job):
    return lambda wildcards: job(**wildcards).inputs


def checksums(job):
    """Of the modules that a job imports and of the user's files: changes that Snakemake misses."""

    def of(command):
        return [fingerprint(command.modules), *command.given_files(layout.root)]

    return lambda wildcards: of(job(**wildcards))


def arguments(job):
    """A job's command line. As a parameter, any change of a setting reruns the job."""
    return lambda wildcards: job(**wildcards).arguments


def harmless(job):
    """Arguments of training that rerun nothing, as no parameter that reads `resources` does."""
    return lambda wildcards, resources: [
        *job(**wildcards).harmless,
        f"--processes={max(resources.gpu, 1)}",
    ]


def per_attempt(amount):
    return lambda wildcards, attempt: amount * attempt
