"""What marking remembers about each row of the sheet, from one run to the next.

A record has the results of a student's files, from which their row is made. It also has every
version of that row which the command has written. That is how we tell the command's cells, which it
may change, from the instructor's, which it may not.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

from pair_lessons.handins import owner_of, same_student
from pair_lessons.sheet import BLANK, Row, alike, number_in, value_of


@dataclass(eq=False)
class Record:
    """One student's work on one lesson. The fields are stored under these names, so keep them."""

    files: list[Row] = field(default_factory=list)  # the best result of each of their files
    written: list[Row] = field(default_factory=list)  # each version of the row, oldest first
    suffix: str = ""  # such as " (2)", for the `file` cell, if another student used the same path
    typed_score: str = ""  # the score that the instructor had typed when we last saw the row

    @property
    def best(self) -> Row:
        """The result with the highest score."""
        return max(self.files, key=score_of)

    @property
    def files_written(self) -> set[str]:
        """Every value that the command has put in the row's `file` cell."""
        return {version["file"].strip() for version in self.written}

    def is_of(self, result: Row) -> bool:
        """Whether a result is by this record's student."""
        return any(
            same_student(result["file"], result["name"], known["file"], known["name"])
            for known in self.files
        )

    def add(self, result: Row) -> None:
        """Take in a result. A file that was marked before keeps its best score, and its words."""
        for index, earlier in enumerate(self.files):
            if earlier["file"] == result["file"]:
                better = max(result, earlier, key=score_of)  # in a tie, this is the new result
                explanation = joined(earlier["explanation"], result["explanation"])
                self.files[index] = better | {"explanation": explanation}
                return
        self.files.append(result)

    def drop_classmates_words(self, result: Row, all_results: list[Row]) -> None:
        """Take other students' explanations out of what is stored for this result's file.

        A course that release 0.3 marked needs this. That release took some classmates for one
        student, and joined their explanations. One would otherwise read the other's in feedback.
        """
        for index, stored in enumerate(self.files):
            if stored["file"] != result["file"] or stored["explanation"] == result["explanation"]:
                continue
            explanation = stored["explanation"]
            for other in all_results:
                if other["explanation"] and not self.is_of(other):
                    explanation = _without_words_of(other, explanation)
            self.files[index] = stored | {"explanation": explanation}

    def row(self) -> Row:
        """The row to write: the best file's result, with a note and the words of each other."""
        best = self.best
        notes = [best["notes"]] if best["notes"] else []
        explanation = best["explanation"]
        for other in self.files:
            if other is not best:
                notes.append(_note_on_other_file(other))
                explanation = joined(explanation, other["explanation"], from_file=other["file"])

        owner = owner_of(best["file"])
        return best | {
            "file": best["file"] + self.suffix,
            "student_id": owner.student,
            "platform_id": owner.platform_id,
            "notes": "; ".join(notes),
            "explanation": explanation,
        }

    def wrote(self, row: Row, column: str) -> bool:
        """Whether a cell of the sheet's row was written by the command, and not by the instructor.

        Any version counts, since a sheet that was open during a marking, and was then saved, holds
        an older one.
        """
        if column == "score":
            return self._wrote_score(row)
        return any(alike(row[column], version[column]) for version in self.written)

    def _wrote_score(self, row: Row) -> bool:
        """Scores need more care, since an instructor may well type one that we once wrote."""
        score = row["score"]
        if self.typed_score and alike(score, self.typed_score):
            return False
        versions = [version for version in self.written if alike(score, version["score"])]
        if not versions:
            return False
        if self.written[-1] in versions:
            return True
        # The score is an older one of ours. If the whole row is that old, its notes still name the
        # points that were lost then. If they do not, the instructor has typed the score back in.
        notes = _single_spaced(row["notes"])
        return any(_single_spaced(version["notes"]) in notes for version in versions)


def _without_words_of(result: Row, text: str) -> str:
    """Remove a result's explanation from a text, where it stands as whole paragraphs."""
    words = result["explanation"]
    labelled_words = f"In {result['file']}: {words}"
    padded = f"\n\n{text}\n\n"
    for paragraphs in (labelled_words, words):
        padded = padded.replace(f"\n\n{paragraphs}\n\n", "\n\n")
    return padded.strip()


def _note_on_other_file(result: Row) -> str:
    outcome = f"scored {result['score']}" if result["score"] else result["notes"]
    return f"also handed in {result['file']} ({outcome})"


def _single_spaced(text: str) -> str:
    return " ".join(text.split())


def score_of(row: Row) -> float:
    """A row's score, for ranking. A row with no score ranks below a score of 0."""
    score = number_in(row["score"])
    return -1 if score is None else score


def joined(old: str, new: str, from_file: str = "") -> str:
    """Two explanations or notes as one text, which loses neither and repeats neither.

    With `from_file`, the new text is labelled as being from that file.
    """
    if new in old:
        return old
    if from_file:
        new = f"In {from_file}: {new}"
    if old in new:
        return new
    return f"{old}\n\n{new}"


def load(path: Path) -> list[Record]:
    """The stored records, or none if there is no such file."""
    if not path.exists():
        return []
    records = []
    for entry in json.loads(path.read_bytes()):
        if "files" in entry:
            records.append(Record(**entry))
        else:
            records.append(_record_stored_by_release_0_3(entry))
    return records


def _record_stored_by_release_0_3(cells: dict[str, str]) -> Record:
    """Read an entry of the `.grades-as-written.json` in a course that release 0.3 marked.

    Such an entry is only the row as it was last written, and has no `platform_id`.
    """
    row = BLANK | {column: value_of(cell) for column, cell in cells.items()}
    return Record(files=[row], written=[row])


def as_bytes(records: list[Record]) -> bytes:
    return json.dumps([vars(record) for record in records]).encode()
