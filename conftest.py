from pathlib import Path

# Build the font cache now, or its notice would fail the first notebook cell that draws.
import matplotlib.font_manager  # noqa: F401


def pytest_configure(config):
    # nbval would look for a relative path in the working folder.
    config.option.nbval_sanitize_with = str(Path(__file__).parent / "tests" / "nbval.cfg")
