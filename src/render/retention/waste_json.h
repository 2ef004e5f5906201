#pragma once

#include "analysis/waste/waste_report.h"
#include "render/json/json.h"

void json_waste(yajl_gen json, const struct waste_report *waste);
