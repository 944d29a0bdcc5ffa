# Fit every species with maxnet's defaults: Rscript fit_maxnet.R SAMPLES BACKGROUND
paths <- commandArgs(trailingOnly = TRUE)
samples <- read.csv(paths[1])
background <- read.csv(paths[2])
for (presences in split(samples, samples$species)) {
  sites <- rbind(presences, background)
  maxnet::maxnet(as.integer(sites$species != "background"), sites[, -(1:3)])
}
