"""The edits that rewrite a dispatch call, and keep its layout and its comments."""
