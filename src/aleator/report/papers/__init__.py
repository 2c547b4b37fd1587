"""What only one paper's study shows, and its claims."""
