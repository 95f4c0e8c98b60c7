"""What the estimators for counts share: reading them, evening out their noise, and components."""
