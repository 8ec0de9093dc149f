dependencies: [{role: dep, tags: x}]
