"""Results as terminal tables, files and figures."""
