"""What the tokens mean: macros, includes, receivers, and which releases reach them."""
