"""Open-hole compression of a composite plate, computed from mechanics."""
