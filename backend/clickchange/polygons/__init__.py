"""From probability tiles to finished polygons."""
