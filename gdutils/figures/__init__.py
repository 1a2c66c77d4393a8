"""Runs in, pictures out. This folder uses matplotlib, and no widgets."""
