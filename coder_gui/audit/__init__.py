"""The window while an audit is open."""
