hhv study biomass examples/biomass-lab.csv --report study.html --save models
hhv export models/biomass-mars.json -o mars
