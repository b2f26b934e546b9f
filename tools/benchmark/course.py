"""Time and memory of the lessons and of large inputs: `python tools/benchmark/course.py`.

Each row runs in a process of its own. Peak memory is read the Linux way.
"""

import multiprocessing
import resource
import time
from functools import partial

import nbformat
import numpy as np
from nbclient import NotebookClient

import helpers as h
from pair_lessons.files import LESSONS

PEAK = "import resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
ROWS = np.arange(100_000)


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


LARGE = {
    "`info_nce`, B = 32,768, d = 128": lambda: partial(
        h.info_nce, *normal(2, 32_768, 128), temperature=0.1
    ),
    "`audit`, 100,000 × 384": lambda: partial(h.audit, normal(100_000, 384), ROWS % 50),
    "the same, by cosine": lambda: partial(LARGE["`audit`, 100,000 × 384"](), metric="cosine"),
    "`audit_pairs`, 100,000 × 384": lambda: partial(h.audit_pairs, *normal(2, 100_000, 384)),
}


def large(name):
    job, start = LARGE[name](), time.perf_counter()
    job()
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def lesson(path):
    notebook, marks = nbformat.read(path, 4), []
    further = [cell.source for cell in notebook.cells].index("## Going further")
    main = sum(cell.cell_type == "code" for cell in notebook.cells[:further])
    notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    notebook.cells += [nbformat.v4.new_code_cell(PEAK)]
    start = time.perf_counter()
    NotebookClient(notebook, on_cell_start=lambda **_: marks.append(time.perf_counter())).execute()
    *cells, peak = notebook.cells
    silent = max(
        b - a for c, a, b in zip(cells, marks, marks[1:]) if "training" not in str(c.outputs)
    )
    megabytes = int(peak.outputs[0].text) * 1024 / 1e6
    return (
        f"{marks[main] - start:.1f} s",
        f"{marks[-1] - start:.1f} s",
        f"{megabytes:.0f} MB",
        f"{silent:.1f} s",
    )


if __name__ == "__main__":
    print("| Lesson | Main path | Whole | Peak memory | Longest silent cell |")
    print("|---|--:|--:|--:|--:|")
    for path in LESSONS:
        print(f"| {path.name[1]} |", " | ".join(lesson(path)), "|", flush=True)
    print("\n| Job | Time | Peak memory, input included |\n|---|--:|--:|")
    for name in LARGE:
        with multiprocessing.get_context("spawn").Pool(1) as process:
            took, peak = process.apply(large, [name])
        print(f"| {name} | {took:.2f} s | {peak * 1024 / 1e6:.0f} MB |", flush=True)
