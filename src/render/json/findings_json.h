/* The `findings` of any result. */
#pragma once

#include "analysis/report/findings.h"
#include "render/json/json.h"

void json_findings(yajl_gen json, const struct findings *findings);
