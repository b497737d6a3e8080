"""The SVM solver, and training against a background."""
