"""Frozen encoders and their cache, and the preparation of columns for a model."""
