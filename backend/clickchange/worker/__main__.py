"""`python -m clickchange.worker`, which is how the QGIS plugin starts the worker."""

from clickchange.worker.server import serve

serve()
