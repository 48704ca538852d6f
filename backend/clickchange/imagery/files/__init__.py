"""From a path to something that GDAL reads: files, mosaics and folders."""
