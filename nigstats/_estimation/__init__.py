"""Estimators: arrays in, small records out, and batched over samples."""
