"""Captioned pictures to learn from: windows of a scene, or a LEVIR-CC folder."""
