"""The lints of extensions that use the stable ABI."""
