"""What users describe and get back: levels, scenes, maps, cameras, textures and frames."""
