source: vars
