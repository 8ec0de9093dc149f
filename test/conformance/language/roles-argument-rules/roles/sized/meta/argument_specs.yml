argument_specs:
  main:
    options: {size: {type: int}}
