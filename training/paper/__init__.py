"""Catling, Spithourakis and Riedel, "Towards automated clinical coding" (2018): its data, models and results."""
