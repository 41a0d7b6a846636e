import os
import sys

from gecrank.pipeline.code import fingerprint
from gecrank.pipeline.experiment import load_experiment
from gecrank.pipeline.jobs import Jobs
from gecrank.pipeline.layers import require_distinct_keys
from gecrank.pipeline.machine import Booking, expose_package, visible_gpus
from gecrank.pipeline.targets import stage_files
from gecrank.runtime.errors import InputError

try:
    # Snakemake has read these, but lets a repeated key override the first in silence.
    require_distinct_keys(workflow.configfiles)
    experiment = load_experiment(Path(workflow.basedir), config)
except InputError as error:
    print(f"gecrank: {error}", file=sys.stderr, flush=True)
    # Snakemake would wrap any exception, SystemExit too, in a traceback. Nothing is open yet.
    os._exit(2)

expose_package()
layout = experiment.layout
jobs = Jobs(experiment)
stages = stage_files(jobs)

GPUS = visible_gpus() if experiment.gpus == "auto" else experiment.gpus
booking = Booking(workflow, GPUS)


onstart:
    booking.start()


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


def code(job):
    """A checksum of the modules that a job imports, whose changes Snakemake would miss."""
    return lambda wildcards: fingerprint(job(**wildcards).modules)


def arguments(job):
    """A job's command line. As a parameter, any change of a setting reruns the job."""
    return lambda wildcards: job(**wildcards).arguments


def per_attempt(amount):
    return lambda wildcards, attempt: amount * attempt
