"""Members, rate tables and benefit terms, projected once into expected cash flows."""
