"""Tokens, keyed hashes and rate limits."""
