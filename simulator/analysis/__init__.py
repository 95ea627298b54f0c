"""What a run means: profiles and validation."""
