"""An experiment's data directories, the people in them, and its report."""
