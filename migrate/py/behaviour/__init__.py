"""Code that torch now treats in another way, though no dotted name in it has gone."""
