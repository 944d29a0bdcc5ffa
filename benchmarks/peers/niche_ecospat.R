# Usage: Rscript niche_ecospat.R RECORDS BACKGROUND PERMUTATIONS OUTPUT. The tables have a range of a or b.
suppressMessages(library(ecospat))
words <- commandArgs(TRUE)
records <- read.csv(words[1])
background <- read.csv(words[2])
variables <- setdiff(names(background), c("x", "y", "range"))
axes <- ade4::dudi.pca(background[variables], scannf = FALSE, nf = 2)
scores <- function(table, group) ade4::suprow(axes, table[table$range == group, variables])$li
niche <- function(group) ecospat.grid.clim.dyn(axes$li, scores(background, group), scores(records, group), R = 100)
a <- niche("a")
b <- niche("b")
figures <- c(unlist(ecospat.niche.overlap(a, b, FALSE)), unlist(ecospat.niche.overlap(a, b, TRUE)))
names(figures) <- c("schoener_d", "warren_i", "schoener_d_corrected", "warren_i_corrected")
figures <- c(figures, ecospat.niche.dyn.index(a, b)$dynamic.index.w)
if ((permutations <- as.integer(words[3])) > 0) {
  figures["seconds"] <- system.time({
    ecospat.niche.equivalency.test(a, b, permutations, overlap.alternative = "lower")
    ecospat.niche.similarity.test(a, b, permutations, rand.type = 2)
  })["elapsed"]
}
write.csv(t(figures), words[4], row.names = FALSE)
