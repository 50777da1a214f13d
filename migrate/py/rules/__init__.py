"""One module per Python rule, named as its file under rules/."""
