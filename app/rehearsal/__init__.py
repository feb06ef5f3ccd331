"""Rehearsing a study with simulated participants, who count nowhere."""
