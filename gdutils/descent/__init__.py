"""Running a descent, judging it, and advising on it."""
