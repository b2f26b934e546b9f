"""Do a big job in blocks."""


def blocks(rows: int, width: int, cells: int = 2**17) -> list[slice]:
    """Cut a rows x width job into blocks of whole rows, each of about `cells` numbers."""
    step = max(1, cells // max(width, 1))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]
