# The peers of features.py. Arguments: a file of doubles, and the rows and columns of each draw.
# Each draw is its labels, then its table by rows. The q-values go to the same file name plus ".q".
suppressMessages({ library(limma); library(sva) })
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[2]); p <- as.integer(arguments[3])
input <- file(arguments[1], "rb"); output <- file(paste0(arguments[1], ".q"), "wb")
q_values <- function(genes, design) p.adjust(eBayes(lmFit(genes, design))$p.value[, 2], "BH")
set.seed(0)
while (length(y <- readBin(input, "double", n))) {
  genes <- matrix(readBin(input, "double", n * p), p, n)
  design <- cbind(1, y)
  invisible(capture.output(hidden <- sva(genes, design, design[, 1, drop = FALSE])))
  adjusted <- if (hidden$n.sv) cbind(design, hidden$sv) else design
  writeBin(c(q_values(genes, design), q_values(genes, adjusted)), output)
}
close(input); close(output)
