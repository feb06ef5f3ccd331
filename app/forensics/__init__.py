"""Scoring pictures with detectors, and measuring the detectors."""
