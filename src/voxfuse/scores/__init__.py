"""Normalisation, fusion, calibration and metrics."""
