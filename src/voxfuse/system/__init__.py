"""A trained system: the manifest that describes it, and carrying that out on new audio."""
