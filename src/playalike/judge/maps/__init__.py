"""The detector of Świechowski and Ślęzak, which reads a match as maps and as running numbers."""
