"""The `adapt` recipe: the bundled model, taught by a site's own episodes. It needs no torch and no download."""
