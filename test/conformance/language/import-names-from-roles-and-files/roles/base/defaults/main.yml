from_dependency: step
