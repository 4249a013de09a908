"""Qt views over engine objects. No coding logic lives here."""
