"""From a recorded code and a prediction to findings, verdicts and reports."""
