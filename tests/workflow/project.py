"""A copy of the project that tests may run and edit."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import yaml

from gecrank.pipeline.code import PACKAGE, source_files
from gecrank.pipeline.experiment import load_experiment
from gecrank.pipeline.jobs import Jobs

ROOT = Path(__file__).parents[2]
PARTS = ["Snakefile", "config.yaml", "envs", "experiments", "profiles", "rules", "workflow_scripts"]

# Every Python process of a run notes its command line and what it imported. On request,
# it dies when it reaches for the network.
RECORDER = """
import atexit, json, os, sys, time

start = time.time()

def record():
    files = {name: getattr(module, "__file__", None) for name, module in list(sys.modules.items())}
    with open(os.path.join(os.environ["IMPORT_RECORDS"], f"{os.getpid()}.json"), "w") as stream:
        facts = {"argv": sys.argv, "modules": files, "span": [start, time.time()]}
        json.dump(facts, stream, default=str)

def refuse_network(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and type(arguments[1]) is tuple):
        os._exit(99)

atexit.register(record)
if os.environ.get("REFUSE_NETWORK"):
    sys.addaudithook(refuse_network)
"""


class Project:
    def __init__(self, folder, config):
        self.folder = folder
        self.config = config
        self.package = folder / "workflow_scripts" / "gecrank"
        self.results = folder / "results" / config["experiment"]
        (folder / "records").mkdir(parents=True)
        for part in PARTS:
            copy = shutil.copytree if (ROOT / part).is_dir() else shutil.copy2
            copy(ROOT / part, folder / part)
        (folder / "workflow_scripts" / "sitecustomize.py").write_text(RECORDER)

    def start(self, *arguments, config=None):
        (self.folder / "mine.yaml").write_text(
            yaml.safe_dump(config or self.config, sort_keys=False)
        )
        environment = {
            **os.environ,
            "PYTHONPATH": str(self.package.parent),
            "PYTHONDONTWRITEBYTECODE": "",
            "IMPORT_RECORDS": str(self.folder / "records"),
        }
        command = [sys.executable, "-m", "snakemake", *arguments, "--configfile", "mine.yaml"]
        return subprocess.Popen(
            [*command, "--cores", "all"],
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, config=None, status=0):
        process = self.start(*arguments, config=config)
        output, _ = process.communicate()
        assert process.returncode == status, "\n".join(
            line[:200] for line in output.splitlines()[-40:]
        )
        return output

    def pending(self, *arguments, config=None):
        """The jobs that a run would start, by the names of their logs."""
        plan = self.run(*arguments, "--dry-run", config=config)
        return set(re.findall(r"^ +log: .*/logs/(.*)\.log$", plan, re.MULTILINE))

    def commands(self, fact="modules"):
        """Each `gecrank` process that has run: its arguments, and its modules or time span."""
        for path in (self.folder / "records").iterdir():
            record = json.loads(path.read_text())
            if "gecrank.cli.main" in record["modules"]:
                yield record["argv"][1:], record[fact]

    def require_declared_imports(self):
        """Check that each job's checksum covers what it imported, and name the commands seen."""
        jobs, seen = Jobs(load_experiment(self.folder, self.config)), set()
        for arguments, modules in self.commands():
            output = arguments[arguments.index("--out") + 1]
            seen.add(arguments[0])
            declared = source_files(*command_that_writes(output, jobs).modules)
            imported = {
                PACKAGE / os.path.relpath(file, self.package)
                for name, file in modules.items()
                if name.startswith("gecrank.") and not file.endswith("__init__.py")
            }
            assert imported <= set(declared), output
        return seen


def command_that_writes(output, jobs):
    layout = jobs.layout
    rules = [
        (layout.corpus("{split}"), jobs.corpus),
        (layout.generator("{generator}", "{part}"), jobs.train_generator),
        (layout.generated("{candidates}", "{split}", "{shard}"), jobs.generate),
        (layout.labels("{candidates}", "{split}", "{shard}"), jobs.label),
        (layout.model("{scorer}", "{seed}"), jobs.train_scorer),
        (layout.scores("{scorer}", "{seed}", "{candidates}", "{split}", "{shard}"), jobs.score),
        (layout.system("{system}", "{run}"), jobs.tune),
        (layout.output("{system}", "{split}", "{run}"), jobs.rerank),
        (layout.attention("{scorer}"), jobs.attend),
        (layout.metrics, jobs.measure),
        (layout.report, jobs.report),
    ]
    for path, job in rules:
        pattern = re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", path.replace("{run}", "(?P<run>(?:.+/)?)"))
        if found := re.fullmatch(pattern, output):
            return job(**found.groupdict())
    raise LookupError(output)


@contextmanager
def edited(path, addition=b"\n# edited\n"):
    content, before = path.read_bytes(), path.stat()
    path.write_bytes(content + addition)
    try:
        yield
    finally:
        path.write_bytes(content)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
