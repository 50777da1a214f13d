"""One module for each rule, named as its file under rules/."""
