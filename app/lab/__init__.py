"""The researchers' pages for the embedding lab."""
