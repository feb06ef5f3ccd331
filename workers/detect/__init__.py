"""Detectors of generated and edited pictures."""
