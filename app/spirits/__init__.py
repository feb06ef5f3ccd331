"""Summoning spirits, and where they appear."""
