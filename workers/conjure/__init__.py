"""Unanchored object conjuring: pix2pixHD from erased photos to their originals."""
