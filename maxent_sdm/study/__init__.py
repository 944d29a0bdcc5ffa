"""From input files to what a fit needs: variables, presences, background, target group and effort."""
