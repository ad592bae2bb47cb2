# Print the least time of an expression of x:  Rscript peer.R FILE EXPRESSION
arguments <- commandArgs(trailingOnly = TRUE)
x <- scan(arguments[1], quiet = TRUE)
call <- eval(parse(text = paste("function()", arguments[2])))
seconds <- function(count) system.time(for (i in seq_len(count)) call())[["elapsed"]]

for (name in c("fBasics", "fGarch", "gamlss")) suppressMessages(require(name, character.only = TRUE))
count <- 1
while (seconds(count) < 0.1) count <- count * 4
cat("\n", min(replicate(3, seconds(count))) / count, "\n")
