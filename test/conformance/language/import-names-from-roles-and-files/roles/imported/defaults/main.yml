from_imported: step
