"""Detect Fakes: participants, the blocks that they go through, and their answers."""
