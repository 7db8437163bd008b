python - <<'EOF'
import numpy as np, xgboost

x = np.random.default_rng(0).uniform([900, 5, -10], [3000, 80, 60], (500, 3))
power = 1e-9 * x[:, 0] ** 3 + 0.2 * x[:, 1] - 0.03 * x[:, 2]
names = ["speed", "flow", "temperature"]
np.savetxt("pump.csv", x, delimiter=",", header=",".join(names), comments="")
rows = xgboost.DMatrix(x, power, feature_names=names)
xgboost.train({"max_depth": 4}, rows, num_boost_round=60).save_model("pump.json")
EOF
hhv export pump.json --data pump.csv --tolerance 0.01 --board uno -o generated

cat > main.c <<'EOF'
#include <stdio.h>
#include "pump.h"

int main(void)
{
    float x[PUMP_N_INPUTS], power;
    x[PUMP_IN_SPEED] = 1450.0f;
    x[PUMP_IN_FLOW] = 32.5f;
    x[PUMP_IN_TEMPERATURE] = 18.0f;

    int status = pump_predict(x, &power);
    printf("status %d: %.2f, within %g of the model\n", status, power, PUMP_MAX_ERROR);
    return status < 0;
}
EOF
cc -std=c99 -Os -Igenerated main.c generated/pump.c -o pump && ./pump

hhv export pump.json --data pump.csv --library -o pump-library

python - <<'EOF'
import numpy as np, hhv_codegen
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

x = np.loadtxt("pump.csv", delimiter=",", skiprows=1)
model = make_pipeline(StandardScaler(), SVR(C=5)).fit(x, 0.2 * x[:, 1] + x[:, 0] / 500)
result = hhv_codegen.export(model, "generated", name="pump_svr", data=x, optimize="size")
print(result.max_error, result.flash_bytes, result.twin.run(x[:3]).value)
EOF
