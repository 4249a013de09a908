"""Corpora, recipes, calibration, export and evaluation."""
