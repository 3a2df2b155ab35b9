"""Datasets, their downloads and their splits."""
