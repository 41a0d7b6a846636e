"""Archives to submit where a test set's gold is hidden, as BEA-2019's is."""

import io
import zipfile

from gecrank.report.records import Run


def submissions(run: Run) -> dict[str, bytes]:
    """By file name. Each holds one text file at its top level, with a sentence a line."""
    return {
        f"submissions/{split}/{system.name}.zip": _archive(
            f"{system.name}.txt", "".join(f"{line}\n" for line in run.files.outputs(name, split))
        )
        for name, system in run.systems.items()
        for split in system.tests
        if not run.corpora[split].has_gold
    }


def _archive(name: str, text: str) -> bytes:
    member = zipfile.ZipInfo(name)  # has a fixed date, so that equal outputs give equal bytes
    member.external_attr = 0o644 << 16
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(member, text, zipfile.ZIP_DEFLATED)
    return stream.getvalue()
