hhv predict coal examples/coal-synthetic.csv --basis ar -o results.csv     # a built-in model
hhv train examples/biomass-lab.csv -o lab.json --report lab.html           # your own, with its error bars
hhv export lab.json -o generated                                           # lab.c and lab.h
hhv flash lab.json --board uno --app handheld --port sim                   # without --port sim, a real board
hhv verify lab.json --port sim --data examples/biomass-new.csv
