"""Ways to show a result. No view changes one, and no model prints."""
