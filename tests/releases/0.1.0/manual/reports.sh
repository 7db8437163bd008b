hhv train examples/biomass-lab.csv -o model.json --model mars --report training.html
hhv check model.json examples/biomass-new.csv --report check.html

hhv predict model.json examples/biomass-new.csv --explain -o explained.csv
