"""Diagonal GMMs: statistics, training, adaptation and scoring."""
