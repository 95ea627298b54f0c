"""From bytes to instructions, one decoder for each architecture."""
