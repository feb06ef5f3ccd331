"""The embedding lab: why two sets of pictures separate in an encoder, if they do."""
