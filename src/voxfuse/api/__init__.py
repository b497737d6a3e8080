"""What the tools do, for Python programs: `audio`, `features`, `tables` and `metrics`. See docs/python.md."""
