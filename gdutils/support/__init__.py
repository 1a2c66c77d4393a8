"""Plumbing: clean input, calls into a student's code, progress and text."""
