"""The reports of `boardless tables`: published tables, regenerated from executed code."""
