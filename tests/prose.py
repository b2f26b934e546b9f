"""Measure a lesson's length."""


def count_words(cells):
    prose = " ".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return sum(any(map(str.isalnum, word)) for word in prose.split())  # not a table's bars


def count_figures(cells):
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return sum("image/png" in output.get("data", {}) for output in outputs)
