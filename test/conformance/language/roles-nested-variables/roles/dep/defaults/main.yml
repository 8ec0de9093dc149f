{dep_default: dep, both: dep}
