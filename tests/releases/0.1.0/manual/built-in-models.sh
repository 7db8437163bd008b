hhv info coal
hhv predict coal-daf examples/coal-synthetic.csv --basis ar
