"""What a workstation computes: codes, notes, models and audits, with no Qt, torch or scikit-learn."""

VERSION = "0.1.0"
