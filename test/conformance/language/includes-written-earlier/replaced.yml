not a list
