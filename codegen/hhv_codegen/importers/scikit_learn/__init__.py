"""scikit-learn's estimators. Classes are matched by name, which spares importing all of it."""
