"""From records and variables to each species' training data: background, target group and effort."""
