#include "handheld_models.h"

const handheld_model handheld_models[HHV_MODEL_COUNT] HHV_FLASH = {HANDHELD_MODELS};
