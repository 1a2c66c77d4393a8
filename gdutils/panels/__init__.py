"""Figures that follow their controls. This folder uses ipywidgets."""
