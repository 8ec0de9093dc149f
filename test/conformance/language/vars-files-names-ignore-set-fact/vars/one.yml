value: one
