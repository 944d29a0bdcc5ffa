"""Virtual landscapes and species, whose truth is known."""
