"""Where the lessons are."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
LESSONS = sorted((ROOT / "notebooks").glob("0[1-6]_*.ipynb"))
