"""What a project declares about torch, in each format that people write it in.

The `*_formats` modules read one file's text into statements. `declarations` finds those files,
`target` works out the supported releases from them, and `raising` edits them.
"""
