db: {zone: east}
