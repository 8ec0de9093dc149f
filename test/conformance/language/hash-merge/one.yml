loaded: {a: 1}
