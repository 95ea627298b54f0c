"""From boardless.toml to firmware for a real board, and from its log back to the predictions."""
