"""Calibration and benchmarks: arrays in, results out."""
