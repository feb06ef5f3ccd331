# Reproduces the report's headline from the trials, in base R.
#   Rscript headline.R [trials.csv]
# It prints one CSV row for each arm, and one for each other arm against the first.

measure <- "{{ measure }}"
exclude <- c({% for flag in exclude %}"{{ flag }}"{{ ", " if not loop.last }}{% endfor %})

lines <- readLines(c(commandArgs(TRUE), "trials.csv")[1], encoding = "UTF-8", warn = FALSE)
lines[1] <- sub("^\ufeff", "", lines[1])
d <- read.csv(text = lines, na.strings = "", encoding = "UTF-8")
for (name in c("arm", "kind", "phase", "is_fake", "said_fake")) if (is.null(d[[name]])) d[[name]] <- NA
d <- d[!(d$kind %in% "attention") & !is.na(d$position) & !is.na(d$correct), ]
if (is.null(d$participant_trials)) d$participant_trials <- ave(d$position, d$participant, FUN = max)
for (flag in intersect(exclude, names(d))) d <- d[!(d[[flag]] %in% 1), ]
d$arm <- ifelse(is.na(d$arm), if (all(is.na(d$arm))) "all" else "no arm", as.character(d$arm))
arms <- sort(unique(d$arm), method = "radix")
arms <- arms[order(!(tolower(arms) %in% c("control", "none", "no feedback", "baseline")))]
d <- d[!(d$kind %in% "control") & !(d$phase %in% "practice"), ]
d$participant <- factor(d$participant)
d$picture <- factor(d$picture)

# An estimate carries each participant's and each picture's pull on it, so that sums and
# differences of estimates have errors too. `dummies` counts the fixed effects of each kind.
measured <- function(value, rows, x, residuals, dummies = c(0, 0)) {
  n <- length(x)
  total <- sum(x^2)
  both <- sum((x * residuals)^2) / total^2 * n / max(n - max(sum(dummies), 1), 1)
  way <- function(cluster, crossing) {
    sums <- function(values) as.vector(tapply(values, cluster, sum, default = 0)) / total
    leverage <- sums(x^2)
    cbind(pull = sums(x * residuals) / sqrt((1 - leverage) * (1 - crossing / n)), share = leverage * both)
  }
  list(value = value, both = both,
       ways = list(way(rows$participant, dummies[2]), way(rows$picture, dummies[1])))
}
scaled <- function(m, slope, value = m$value * slope) {
  list(value = value, both = m$both * slope^2,
       ways = lapply(m$ways, function(way) sweep(way, 2, c(slope, slope^2), "*")))
}
minus <- function(a, b) {
  b <- scaled(b, -1)
  list(value = a$value + b$value, both = a$both + b$both, ways = Map("+", a$ways, b$ways))
}
tested <- function(m) {
  parts <- sapply(m$ways, function(way) sum(way[, "pull"]^2))
  se <- sqrt(max(sum(parts) - m$both, min(parts)))
  df <- max(min(sapply(m$ways, function(way) m$both^2 / sum(way[, "share"]^2))) - 1, 1)
  half <- qt(0.975, df) * se
  data.frame(estimate = m$value, low = m$value - half, high = m$value + half,
             p = 2 * pt(-abs(m$value) / se, df))
}
average <- function(rows, values) measured(mean(values), rows, rep(1, nrow(rows)), values - mean(values))
{% if measure.startswith("learning") %}
# Participants always have fixed effects. Pictures do, unless they were shuffled and seldom seen.
effects_of <- function(rows) {
  sets <- list(factor(rows$participant), factor(rows$picture))
  n <- nrow(rows)
  count <- nlevels(sets[[2]])
  centred <- log(rows$position) - mean(log(rows$position))
  between <- min(sum(ave(centred, sets[[2]])^2) / sum(centred^2), 1)
  unshuffled <- n - count >= 10 && pbeta(between, (count - 1) / 2, (n - count) / 2, lower.tail = FALSE) < 0.001
  if (n >= 10 * count || unshuffled) sets else sets[1]
}
demeaned <- function(values, sets) {
  repeat {
    before <- values
    for (set in sets) values <- values - ave(values, set)
    if (max(abs(values - before)) < 1e-11) return(values)
  }
}
stopped <- function(rows) rows$position == rows$participant_trials & rows$position < max(rows$participant_trials)
{% endif %}{% if measure == "learning_rate" %}
d <- d[is.na(d$said_fake), ]
of_arm <- function(rows) {
  hit <- rows$correct == 1
  # Last answers are left out. The others are tilted towards hits, and are tilted back.
  hazard <- ave(1 * stopped(rows), rows$position, FUN = function(s) sum(s) / (length(s) + 10))
  going_on <- function(side) pmax(1 - hazard * (sum(stopped(rows) & side) + 1) / (sum(hazard[side]) + 1), 0.2)
  ratio <- going_on(!hit) / going_on(hit)
  tilted <- mean(hit[!stopped(rows)])
  spread <- tilted * ratio + 1 - tilted
  rows$level <- tilted * ratio / spread + (hit - tilted) * ratio / spread^2
  rows <- rows[!stopped(rows), ]
  sets <- effects_of(rows)
  x <- demeaned(log(rows$position), sets)
  fit <- lm(demeaned(rows$level, sets) ~ 0 + x)
  measured(coef(fit)[[1]], rows, x, resid(fit), c(sapply(sets, nlevels), 0)[1:2])
}
{% elif measure == "learning_rate_at_fixed_bias" %}
d <- d[!is.na(d$said_fake) & !is.na(d$is_fake), ]
probit <- function(rows) {
  x <- demeaned(log(rows$position), effects_of(rows))
  between <- round(log(rows$position) - x - mean(log(rows$position)), 10)
  fit <- glm(rows$said_fake ~ x + between, binomial("probit"), control = list(epsilon = 1e-14, maxit = 100))
  term <- sqrt(fit$weights) * resid(lm(x ~ between, weights = fit$weights))
  list(slope = measured(coef(fit)[[2]], rows, term, resid(fit, "pearson")), density = dnorm(coef(fit)[[1]]))
}
of_arm <- function(rows) {
  rows <- rows[!stopped(rows), ]
  hits <- probit(rows[rows$is_fake == 1, ])
  alarms <- probit(rows[rows$is_fake == 0, ])
  scaled(minus(hits$slope, alarms$slope), (hits$density + alarms$density) / 4)
}
{% elif measure.endswith("d_prime") %}
d <- d[!is.na(d$said_fake) & !is.na(d$is_fake), ]
z_score <- function(rows) {
  z <- qnorm((sum(rows$said_fake) + 0.5) / (nrow(rows) + 1))
  scaled(average(rows, rows$said_fake), 1 / dnorm(z), z)
}
of_arm <- function(rows) minus(z_score(rows[rows$is_fake == 1, ]), z_score(rows[rows$is_fake == 0, ]))
{% elif measure == "change_in_accuracy" %}
d <- d[is.na(d$said_fake), ]
of_arm <- function(rows) average(rows, rows$correct)
{% elif measure == "gain_from_advice" %}
d <- d[!is.na(d$first_correct), ]
of_arm <- function(rows) average(rows, rows$correct - rows$first_correct)
{% else %}
d <- d[!is.na(d$click_hit) & !is.na(d$click_chance), ]
of_arm <- function(rows) average(rows, rows$click_hit - rows$click_chance)
{% endif %}{% if measure.startswith("change") %}
of_test <- of_arm
of_arm <- function(rows) {
  pre <- rows[rows$phase %in% "pre", ]
  post <- rows[rows$phase %in% "post", ]
  minus(of_test(post[post$participant %in% pre$participant, ]), of_test(pre[pre$participant %in% post$participant, ]))
}
{% endif %}
first <- arms[1]
found <- lapply(split(d, d$arm), of_arm)
arms <- intersect(arms, names(found))
table <- lapply(arms, function(arm) data.frame(measure, arm, against = "", tested(found[[arm]])))
if (first %in% arms) for (arm in arms[-1]) {
  table <- c(table, list(data.frame(measure, arm, against = first, tested(minus(found[[arm]], found[[first]])))))
}
write.csv(do.call(rbind, table), row.names = FALSE)
