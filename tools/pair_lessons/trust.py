"""Do as `jupyter trust` does for new copies, so that their stored sliders work before a run."""

import contextlib
import json
import sqlite3
from pathlib import Path
from typing import Any

import nbformat
from jupyter_core.application import JupyterApp
from nbformat.sign import NotebookNotary

from pair_lessons.cells import code_of, read
from pair_lessons.files import shipped_lessons

SETTINGS = ("jupyter_server_config", "jupyter_lab_config")  # each is read after jupyter_config


def trust(files: dict[str, bytes]) -> None:
    """Sign those of the new notebooks whose outputs all came with this code.

    A signature lets a notebook's outputs run scripts, and lessons that were copied from someone
    else's checkout may hold any.
    """
    notebooks = []
    for name, content in files.items():
        if name.endswith(".ipynb"):
            notebooks.append(nbformat.reads(content.decode(), as_version=4))
    if not notebooks:
        return

    shipped_outputs: set[str] = set()
    for path in shipped_lessons():
        shipped_outputs |= _outputs(read(path))
    safe = [notebook for notebook in notebooks if _outputs(notebook) <= shipped_outputs]
    if len(safe) < len(notebooks):
        print("some stored outputs are not the course's own, so those lessons are not trusted")
    try:
        _sign(safe)
    except (OSError, sqlite3.Error) as error:
        print(f"could not sign the lessons ({error}). A slider appears once its cell has run")


def _outputs(notebook: Any) -> set[str]:
    """Each stored output as JSON, without the execution count, which a new copy does not have."""
    outputs = set()
    for cell in code_of(notebook).values():
        for output in cell.outputs:
            uncounted = {**output, "execution_count": None}
            outputs.add(json.dumps(uncounted, sort_keys=True))
    return outputs


def _sign(notebooks: list[Any]) -> None:
    """Record each notebook's signature, in the store that JupyterLab is set to read."""
    jupyter = JupyterApp()
    for name in SETTINGS:
        jupyter.config_file_name = name
        jupyter.load_config_file()
    jupyter.config.NotebookNotary.setdefault("data_dir", jupyter.data_dir)
    Path(jupyter.config.NotebookNotary.data_dir).mkdir(parents=True, exist_ok=True)

    _refuse_a_locked_store(jupyter)
    notary = NotebookNotary(parent=jupyter)
    with contextlib.closing(notary.store):
        for notebook in notebooks:
            notary.sign(notebook)


def _refuse_a_locked_store(jupyter: JupyterApp) -> None:
    """Raise sqlite3's error if another program has the store locked.

    The notary would take a locked store for a broken one, and move it out of the way.
    """
    notary_without_store = NotebookNotary(parent=jupyter, store_factory=lambda: None)
    database = sqlite3.connect(notary_without_store.db_file, timeout=2)
    with contextlib.closing(database):
        database.execute("BEGIN EXCLUSIVE")
