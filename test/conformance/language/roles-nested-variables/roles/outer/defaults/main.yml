{both: outer}
