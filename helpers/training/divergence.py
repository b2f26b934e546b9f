"""What to say when training makes its numbers grow without limit."""


def blew_up(other_cure: str = "") -> ValueError:
    """The error to raise. `other_cure` is a further sentence, for when the rate is not to blame."""
    message = "Training blew up: its numbers grew too large. Lower the learning rate."
    return ValueError(f"{message} {other_cure}".strip())
