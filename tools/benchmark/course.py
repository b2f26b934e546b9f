"""Time and memory of the lessons and of large inputs: `python tools/benchmark/course.py`.

It prints two Markdown tables. Each row runs in a process of its own, so that its peak memory is
its own too. Memory is read in the units that Linux uses.
"""

import multiprocessing
import resource
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import nbformat
import numpy as np
from nbclient import NotebookClient

from helpers import audit, audit_pairs, info_nce
from pair_lessons.files import LESSONS

PRINT_PEAK_MEMORY = "import resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
END_OF_MAIN_PATH = "## Going further"

Job = Callable[[], object]


class LessonCost(NamedTuple):
    main_path_seconds: float
    whole_seconds: float
    peak_megabytes: float
    longest_silent_seconds: float  # of the cells that print no progress


def as_megabytes(kibibytes: int) -> float:
    return kibibytes * 1024 / 1e6


def measure_lesson(path: Path) -> LessonCost:
    """Run a lesson's code cells in a new kernel."""
    notebook = nbformat.read(path, as_version=4)
    sources = [cell.source for cell in notebook.cells]
    main_path = notebook.cells[: sources.index(END_OF_MAIN_PATH)]
    main_path_length = len(code_cells(main_path))

    notebook.cells = code_cells(notebook.cells)
    notebook.cells.append(nbformat.v4.new_code_cell(PRINT_PEAK_MEMORY))
    start_times = time_cells(notebook)
    *lesson_cells, memory_cell = notebook.cells

    # A cell ends when the next one starts.
    durations = np.diff(start_times)
    silent_durations = []
    for cell, duration in zip(lesson_cells, durations):
        prints_progress = "training" in str(cell.outputs)
        if not prints_progress:
            silent_durations.append(duration)

    return LessonCost(
        main_path_seconds=start_times[main_path_length],
        whole_seconds=start_times[-1],
        peak_megabytes=as_megabytes(int(memory_cell.outputs[0].text)),
        longest_silent_seconds=max(silent_durations),
    )


def code_cells(cells: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    return [cell for cell in cells if cell.cell_type == "code"]


def time_cells(notebook: nbformat.NotebookNode) -> list[float]:
    """Run the notebook. Return when each cell started, in seconds since the kernel's launch."""
    start_times = []
    launch = time.perf_counter()

    def note_start(**_: object) -> None:
        start_times.append(time.perf_counter() - launch)

    NotebookClient(notebook, on_cell_start=note_start).execute()
    return start_times


def random_normal(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


def prepare_info_nce() -> Job:
    anchors, positives = random_normal(2, 32_768, 128)
    return partial(info_nce, anchors, positives, temperature=0.1)


def prepare_audit(**options: str) -> Job:
    embeddings = random_normal(100_000, 384)
    labels = np.arange(len(embeddings)) % 50
    return partial(audit, embeddings, labels, **options)


def prepare_audit_pairs() -> Job:
    anchors, positives = random_normal(2, 100_000, 384)
    return partial(audit_pairs, anchors, positives)


# Each function makes a job's input, which is not timed, and returns the job.
LARGE_JOBS: dict[str, Callable[[], Job]] = {
    "`info_nce`, B = 32,768, d = 128": prepare_info_nce,
    "`audit`, 100,000 × 384": prepare_audit,
    "the same, by cosine": partial(prepare_audit, metric="cosine"),
    "`audit_pairs`, 100,000 × 384": prepare_audit_pairs,
}


def measure_job(name: str) -> tuple[float, float]:
    """Run one of the `LARGE_JOBS`. Return its seconds, and this process's peak megabytes."""
    prepare = LARGE_JOBS[name]
    job = prepare()
    start = time.perf_counter()
    job()
    seconds = time.perf_counter() - start
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return seconds, as_megabytes(usage.ru_maxrss)


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_lessons_table() -> None:
    print_row("Lesson", "Main path", "Whole", "Peak memory", "Longest silent cell")
    print("|---|--:|--:|--:|--:|")
    for number, path in enumerate(LESSONS, start=1):
        cost = measure_lesson(path)
        print_row(
            str(number),
            f"{cost.main_path_seconds:.1f} s",
            f"{cost.whole_seconds:.1f} s",
            f"{cost.peak_megabytes:.0f} MB",
            f"{cost.longest_silent_seconds:.1f} s",
        )


def print_jobs_table() -> None:
    print_row("Job", "Time", "Peak memory, input included")
    print("|---|--:|--:|")
    for name in LARGE_JOBS:
        with multiprocessing.get_context("spawn").Pool(processes=1) as new_process:
            seconds, megabytes = new_process.apply(measure_job, args=[name])
        print_row(name, f"{seconds:.2f} s", f"{megabytes:.0f} MB")


if __name__ == "__main__":
    print_lessons_table()
    print()
    print_jobs_table()
