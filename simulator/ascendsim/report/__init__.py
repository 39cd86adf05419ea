"""What a launch did: the result model, and the accounting that fills it in."""
