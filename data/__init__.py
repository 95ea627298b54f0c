"""Core and board descriptions, published measurements and SIKE parameters."""
