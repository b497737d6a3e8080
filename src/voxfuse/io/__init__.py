"""Specifiers, tables, audio, data directories, and trial, score and model files."""
