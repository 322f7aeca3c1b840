"""What a run is told, and which files it covers."""
