"""The coal paper's model, which both the tests and the benchmarks fit."""

COAL_FILE = "coal-daf-254.csv"
# XGBoost's settings as the paper's search found them (its Table 4), beside 864 trees of depth 5.
COAL_BOOSTING = {"learning_rate": 0.0702, "subsample": 0.5077, "colsample_bytree": 0.9512}
