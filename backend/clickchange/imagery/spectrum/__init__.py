"""What each band of a raster is, and which bands two dates share."""
