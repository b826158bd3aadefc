"""Images with boxes: reading, generating and augmenting them."""
