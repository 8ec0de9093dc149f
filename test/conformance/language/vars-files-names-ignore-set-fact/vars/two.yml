value: two
