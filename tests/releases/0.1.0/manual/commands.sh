python - <<'EOF'
import hhv_codegen, hhv_trainer

result = hhv_trainer.train("examples/biomass-lab.csv", "linear", inputs=["C", "H", "N"])
result.save("lab.json")
print(result.metrics.rmse, hhv_trainer.load("lab.json").predict([[48.0, 5.9, 0.4]]))
print(hhv_trainer.check("lab.json", "examples/biomass-new.csv").verdict)
print(hhv_codegen.export(result.model, "generated", name="lab").max_error)
EOF
