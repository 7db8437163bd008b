hhv predict coal examples/coal-synthetic.csv --basis ar --net --rank -o results.csv

hhv check coal examples/coal-synthetic.csv --basis ar --report check.html
