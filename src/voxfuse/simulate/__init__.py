"""Generated voices and simulated channels."""
