"""What the tools do with tables, apart from their command lines. A trained system calls the same code."""
