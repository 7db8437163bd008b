hhv train examples/biomass-lab.csv -o lab.json --model linear

hhv info lab.json

hhv predict lab.json examples/biomass-new.csv -o predicted.csv

hhv check lab.json examples/biomass-new.csv
