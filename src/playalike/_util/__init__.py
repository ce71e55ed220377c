"""Storage, parallel work and progress: nothing about games."""
