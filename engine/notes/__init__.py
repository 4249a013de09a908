"""Documents and tables in; the history of present illness and its words out."""
