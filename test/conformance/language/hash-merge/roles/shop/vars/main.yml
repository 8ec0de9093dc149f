db: {ports: [3]}
