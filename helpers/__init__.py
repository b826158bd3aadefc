"""Vision from Scratch: the code that the notebooks teach and the `vision` command runs."""
