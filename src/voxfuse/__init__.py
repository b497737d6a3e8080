"""Classical speaker verification in Kaldi's shape."""

__version__ = "0.1.0"
