"""What the code means: names, values, and which releases reach it. Nothing here edits."""
