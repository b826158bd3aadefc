"""Using a trained detector: opening its checkpoint, finding objects and scoring them."""
