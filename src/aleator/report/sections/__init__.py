"""What any study shows."""
