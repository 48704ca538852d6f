"""Two rasters as one aligned pair, read by windows."""
