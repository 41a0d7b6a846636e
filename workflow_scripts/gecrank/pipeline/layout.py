"""Where an experiment keeps its files. Rules pass wildcards here, and the report, names."""

from dataclasses import dataclass

Number = int | str
WHOLE = "all"  # the generator that saw every fold


@dataclass(frozen=True)
class Layout:
    root: str

    def corpus(self, split: str) -> str:
        return f"{self.root}/corpora/{split}.parquet"

    def generator(self, generator: str, part: str) -> str:
        return f"{self.root}/generators/{generator}/{part}"

    def generated(self, candidates: str, split: str, shard: Number) -> str:
        return f"{self.root}/candidates/{candidates}/{split}/generated-{shard}.parquet"

    def imported(self, candidates: str, split: str, shard: Number) -> str:
        return f"{self.root}/candidates/{candidates}/{split}/imported-{shard}.parquet"

    def labels(self, candidates: str, split: str, shard: Number) -> str:
        return f"{self.root}/labels/{candidates}/{split}/{shard}.parquet"

    def model(self, scorer: str, seed: Number) -> str:
        return f"{self.root}/models/{scorer}/seed{seed}"

    def scores(self, scorer: str, seed: Number, candidates: str, split: str, shard: Number) -> str:
        return f"{self.root}/scores/{scorer}/seed{seed}/{candidates}/{split}/{shard}.parquet"

    def system(self, system: str, run: str = "") -> str:
        """`run` is empty for the first seed, and `seeds/N/` for the others."""
        return f"{self.root}/{run}systems/{system}"

    def output(self, system: str, split: str, run: str = "") -> str:
        return f"{self.root}/{run}outputs/{system}/{split}.txt"

    def explanation(self, system: str, split: str, run: str = "") -> str:
        return f"{self.root}/{run}explanations/{system}/{split}.jsonl"

    def attention(self, scorer: str) -> str:
        return f"{self.root}/attention/{scorer}.json"

    def checkpoints(self, job: str) -> str:
        return f"{self.root}/checkpoints/{job}"

    def log(self, job: str) -> str:
        return f"{self.root}/logs/{job}.log"

    def benchmark(self, job: str) -> str:
        return f"{self.root}/benchmarks/{job}.tsv"

    @property
    def experiment(self) -> str:
        return f"{self.root}/experiment.json"

    @property
    def records_id(self) -> str:
        return f"{self.root}/.records-id"

    @property
    def metrics(self) -> str:
        return f"{self.root}/metrics.parquet"

    @property
    def report(self) -> str:
        return f"{self.root}/report.html"
