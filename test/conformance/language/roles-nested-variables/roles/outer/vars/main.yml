{outer_var: outer, shadowed: outer}
