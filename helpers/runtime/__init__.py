"""Where and how things run: device, precision, folders and safe writing."""
