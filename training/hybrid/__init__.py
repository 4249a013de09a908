"""The `hybrid` recipe: a fine-tuned encoder and a sparse lexical model, both over path-composed labels."""
