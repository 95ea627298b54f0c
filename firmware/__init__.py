"""What runs on the target, and the generators that write its assembly."""
