"""Run-time checks: how they are worded and where they go."""
