"""The settings of a run, and the files that it covers."""
