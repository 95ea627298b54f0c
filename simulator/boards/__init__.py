"""Memory maps, memory timing and peripherals."""
