loaded: {b: 2}
