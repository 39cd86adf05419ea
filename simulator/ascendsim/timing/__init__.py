"""The one timing model: instructions become steps, and the engine runs the steps."""
