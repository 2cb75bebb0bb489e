"""Files to take away. Each is built only when someone asks for it."""
