dependencies: [repeatable]
