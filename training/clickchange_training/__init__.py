"""Pixels and networks. This package sees imagery only as array windows, so it runs on hosts without GDAL."""
