"""From samples of light to the pixels of a picture."""
