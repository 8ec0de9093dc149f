from_file: step
