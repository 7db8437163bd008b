hhv info biomass

hhv verify biomass --port sim --data examples/biomass-new.csv --max-rmse 2.5 --report sign-off.html
