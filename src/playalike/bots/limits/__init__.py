"""Human limits, which can be put round any agent. They answer Świechowski and Ślęzak's challenges."""
