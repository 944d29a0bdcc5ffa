"""What sdm stores and reads again: output folders, run folders, model.json, settings.toml and .lambdas."""
