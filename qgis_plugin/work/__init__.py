"""The user's work on one image pair: the GeoPackage that holds it, and the rules for changing it. No widgets."""
