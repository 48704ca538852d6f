"""The open pair in the QGIS project: its layers, its jobs and its previews. No widgets."""
