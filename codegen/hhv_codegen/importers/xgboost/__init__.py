"""XGBoost's estimators, boosters and files."""
