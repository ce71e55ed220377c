"""What the games' pictures have in common. Points are complex numbers: x + y·1j."""
