"""The Python side of runbook. src/engine/python and src/engine/handoff have the other side."""
